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
