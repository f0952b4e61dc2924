// A checked load whose result has a debug record, which follows the merge of the loaded value and the zero.
// RUN: %device -O0 -g %s -o - | FileCheck %s
// RUN: %device -O3 -g %s -o - | FileCheck %s

// CHECK: follow
__global__ void follow(float **rows, float *out, int column) {
  float *row = rows[column];
  float value = row[column];
  out[column] = value * value;
}
