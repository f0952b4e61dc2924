// The zero of a dropped read must not let the optimiser delete the check, nor end the thread before it
// reports.
// RUN: %device -O3 -emit-llvm %s -o - | FileCheck %s

// CHECK-LABEL: define {{.*}} @divisor__gpubounds_twin(
// CHECK: store volatile {{.*}} addrspace(1)
// CHECK: {{^}}}
extern "C" __global__ void divisor(int *out, const int *values, const int *at) {
  out[threadIdx.x] = 100 / values[at[threadIdx.x]];
}

// CHECK-LABEL: define {{.*}} @rounded_divisor__gpubounds_twin(
// CHECK: store volatile {{.*}} addrspace(1)
// CHECK: {{^}}}
extern "C" __global__ void rounded_divisor(unsigned *out, const float *values, const int *at) {
  out[threadIdx.x] %= unsigned(values[at[threadIdx.x]]);
}

struct alignas(8) Interval {
  int low, high;
};

// CHECK-LABEL: define {{.*}} @difference__gpubounds_twin(
// CHECK: store volatile {{.*}} addrspace(1)
// CHECK: {{^}}}
extern "C" __global__ void difference(int *out, const Interval *intervals, const int *at) {
  const Interval interval = intervals[at[threadIdx.x]];
  out[threadIdx.x] = 100 / (interval.high - interval.low);
}

// CHECK-LABEL: define {{.*}} @assumed__gpubounds_twin(
// CHECK: store volatile {{.*}} addrspace(1)
// CHECK: {{^}}}
extern "C" __global__ void assumed(int *out, const int *values, const int *at) {
  const int value = values[at[threadIdx.x]];
  __builtin_assume(value > 0);
  out[threadIdx.x] = value;
}

// CHECK-LABEL: define {{.*}} @called__gpubounds_twin(
// CHECK: store volatile {{.*}} addrspace(1)
// CHECK: call void %
extern "C" __global__ void called(void (**functions)(), const int *at) { functions[at[threadIdx.x]](); }
