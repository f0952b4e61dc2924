// A checked load whose result has a debug record, which follows the merge of the loaded value and the zero.
// RUN: %device -O0 -g %s -o - | FileCheck %s
// RUN: %device -O3 -g %s -o - | FileCheck %s
// RUN: %device -O0 -g %s -o %t.ptx && ptxas -arch=sm_90 %t.ptx -o /dev/null

// CHECK: follow
__global__ void follow(float **rows, float *out, int column) {
  float *row = rows[column];
  float value = row[column];
  out[column] = value * value;
}

// Promotion leaves the later part of this variable in memory.
struct Mixed {
  int first;
  int rest[3];
};
__global__ void split(int *out) {
  union {
    Mixed mixed;
    long wide[2];
  } both;
  __builtin_memset(&both, 0, sizeof both);
  both.mixed.first = out[0];
  out[1] = both.mixed.first;
}

// ptxas must survive a 16-bit atomic that ends its block.
__global__ void add_halves(_Float16 **rows, unsigned short value) {
  __atomic_fetch_add(rows[0] + threadIdx.x, (_Float16)1, __ATOMIC_RELAXED);
  asm volatile("{ red.add.noftz.f16 [%0], %1; }" ::"l"(rows[1] + threadIdx.x), "h"(value) : "memory");
}
