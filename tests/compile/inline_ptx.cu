// What cannot be checked gets a warning, which -Werror leaves one.
// RUN: %device -O3 -Werror --cuda-gpu-arch=sm_90a --no-cuda-gpu-arch=sm_90 -Xclang -verify %s -o %t.ptx && ptxas -arch=sm_90a %t.ptx -o /dev/null
// RUN: FileCheck %s < %t.ptx
// RUN: %device -O3 -w %s -o /dev/null 2>&1 | not grep warning

extern "C" __global__ void unknown(int *p, int *end) {
  // expected-warning@+1 {{decides by itself}}
  asm volatile("{ .reg .pred q; .reg .b32 x; ld.u32 x, [%0]; setp.eq.s32 q, x, 0;"
               "@q st.u32 [%0+4], 1; }" ::"l"(p));
  // expected-warning@+1 {{computed inside}}
  asm volatile("{ .reg .b64 a; ld.u64 a, [%0]; st.u32 [a], 1; }" ::"l"(p));
  // expected-warning@+1 {{computed inside}}
  asm volatile("{ .reg .b64 a; .reg .pred q; mov.b64 a, %0; L: st.u32 [a], 1;"
               "add.s64 a, a, 4; setp.lt.u64 q, a, %1; @q bra L; }" ::"l"(p),
               "l"(end));
  asm volatile("prefetch.global.L2 [%0]; // ld.u32 x, [y];" ::"l"(p - 100));
}

#define MULTIPLY(descriptor)                                                                                 \
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %0, %0, %0}, %1, %1, 1, 1, 1, 0, 0;"  \
               : "+f"(sum)                                                                                   \
               : "l"(descriptor))

extern "C" __global__ void loaded_descriptor(float *out, const long *descriptor) {
  float sum = 0;
  MULTIPLY(*descriptor); // expected-warning {{its matrix descriptor is not made from}}
  *out = sum;
}

// A loop of products with plain barriers leaves its records until after it.
// CHECK-LABEL: .entry in_lockstep__gpubounds_twin(
// CHECK-NOT: call
// CHECK: ret;
extern "C" __global__ void in_lockstep(double *out, const double *in, const int *at, int n) {
  double a = 0;
  double b = 0;
  for (int i = 0; i < n; ++i) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%2}, {%0, %1};"
        : "+d"(a), "+d"(b)
        : "d"(in[at[i]]));
    __syncthreads();
  }
  *out = a + b;
}

// The entry calls the runtime, and so keeps all its registers.
// CHECK-LABEL: .entry specialised(
// CHECK-NOT: setmaxnreg
// CHECK-LABEL: .entry specialised__gpubounds_twin(
// CHECK: setmaxnreg.dec
extern "C" __global__ __attribute__((launch_bounds(384, 1))) void specialised(float *out, const int *at) {
  if (threadIdx.x < 128) // NOLINT(bugprone-branch-clone): the linter does not compare assembly.
    asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
  else
    asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
  out[at[threadIdx.x]] = 0;
}
