// A test before a loop leaves the optimiser free inside it.
// RUN: %device -O3 -emit-llvm %s -o - | FileCheck %s

// The loop is unrolled without checks, although the sum's place is read from memory.
// CHECK-LABEL: define {{.*}} @accumulate__gpubounds_twin(
// CHECK: fadd
// CHECK-NOT: {{icmp ult|br }}
// CHECK: fadd
// CHECK-NOT: {{icmp ult|br }}
// CHECK: fadd
extern "C" __global__ void accumulate(float *sums, const int *places, int n) {
  __shared__ float terms[64];
  terms[threadIdx.x] = float(n);
  float *sum = sums + places[threadIdx.x];
  for (int j = 0; j < 64; ++j) *sum += terms[j];
}

// The row's end is read once, so its loop is unrolled without checks.
// CHECK-LABEL: define {{.*}} @sum_row__gpubounds_twin(
// CHECK: freeze i1
// CHECK-COUNT-5: fadd
extern "C" __global__ void sum_row(float *out, const float *values, const int *starts) {
  float total = 0;
  for (int j = starts[threadIdx.x]; j < starts[threadIdx.x + 1]; ++j) total += values[j];
  out[threadIdx.x] = total;
}

// The second loop's test starts out in the first loop, which is copied.
// CHECK-LABEL: define {{.*}} @two_loops__gpubounds_twin(
extern "C" __global__ void two_loops(float *a, float *b, const int *ends) {
  const int end = ends[threadIdx.x];
  for (int i = 0; i < end; ++i) a[i] = 1;
  for (int i = 0; i < end; ++i) b[i] = 2;
}

struct Matrix {
  float *data;
  int rows, columns;
};

// No float can overlap the matrix's fields, so they are read and looked up once.
// CHECK-LABEL: define {{.*}} @scale_row__gpubounds_twin(
// CHECK: fmul
// CHECK-NOT: {{icmp ult|br }}
// CHECK: fmul
// CHECK-NOT: {{icmp ult|br }}
// CHECK: fmul
extern "C" __global__ void scale_row(const Matrix *matrix, float factor) {
  for (int j = 0; j < matrix->columns; ++j) matrix->data[int(threadIdx.x) * matrix->columns + j] *= factor;
}

// The speculative copy has no calls, and so is unrolled.
// CHECK-LABEL: define {{.*}} @sum_column__gpubounds_twin(
// CHECK: fadd
// CHECK-NOT: @__gpubounds_judge
// CHECK: fadd
// CHECK-NOT: @__gpubounds_judge
// CHECK: fadd
extern "C" __global__ void sum_column(float *out, const float *const *rows) {
  float total = 0;
  for (int row = 0; row < 4; ++row) total += rows[row][threadIdx.x];
  out[threadIdx.x] = total;
}
