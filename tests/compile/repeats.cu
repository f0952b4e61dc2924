// Reads of one address on one line share a check, unless memory may change between them.
// RUN: %device -O3 -emit-llvm %s -o - | FileCheck %s

// CHECK-LABEL: define {{.*}} @one_line(
// CHECK: call {{.*}}@__gpubounds_redirect
// CHECK: call {{.*}}@__gpubounds_redirect
// CHECK-NOT: call {{.*}}@__gpubounds_redirect
// CHECK: {{^}}}
extern "C" __global__ void one_line(int *out, const int *x, int i) { *out = x[i] * x[i] + x[i]; }

// CHECK-LABEL: define {{.*}} @two_lines(
// CHECK-COUNT-3: call {{.*}}@__gpubounds_redirect
// CHECK: {{^}}}
extern "C" __global__ void two_lines(int *out, const int *x, int i) {
  int first = x[i];
  *out = first * x[i];
}

// CHECK-LABEL: define {{.*}} @across_write(
// CHECK-COUNT-4: call {{.*}}@__gpubounds_redirect
// CHECK: {{^}}}
extern "C" __global__ void across_write(int *out, const int *x, int i) { out[0] = x[i], out[1] = x[i]; }

// CHECK-LABEL: define {{.*}} @across_barrier(
// CHECK-COUNT-3: call {{.*}}@__gpubounds_redirect
// CHECK: {{^}}}
extern "C" __global__ void across_barrier(int *out, const int *x, int i) {
  *out = x[i] * (__syncthreads(), x[i]);
}

// CHECK-LABEL: define {{.*}} @polling(
// CHECK-COUNT-2: load volatile
// NOLINTNEXTLINE(misc-redundant-expression): each volatile read may give another value.
extern "C" __global__ void polling(int *out, const volatile int *x) { *out = *x - *x; }
