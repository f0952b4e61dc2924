// RUN: printf '\357\273\277# Saved on Windows\r\n\r\nfun:listed\r\nfun:*by_pattern*\r\n' > %t.list
// RUN: %device -fplugin-arg-gpubounds-ignorelist=%t.list -fplugin-arg-gpubounds-list-unchecked -Xclang -verify %s -o /dev/null
// RUN: echo 'src:*/exemptions.cu' > %t.list
// RUN: %device -fplugin-arg-gpubounds-ignorelist=%t.list -Werror %s -o /dev/null
// RUN: not %device -fplugin-arg-gpubounds-ignorelist=%t.absent %s -o /dev/null 2>&1 | FileCheck --check-prefix=ABSENT %s
// RUN: not %device -fplugin-arg-gpubounds-typo %s -o /dev/null 2>&1 | FileCheck --check-prefix=TYPO %s
// ABSENT: cannot read the ignore list {{.*}}absent: No such file
// TYPO: unknown option 'typo'{{.*}} disable=STEPS and dump=STEPS
// clang-format off
#include <gpubounds.h>

__device__ int table[4];
__device__ GPUBOUNDS_UNCHECKED void by_attribute(int i) { table[i] = 1; }
__device__ void listed(int i) { table[i] = 1; }
template <class T> __device__ void named_by_pattern(T i) { table[i] = 1; }

__global__ void kernel(int *p, int i) {
  by_attribute(4);
  listed(4);
  named_by_pattern(4);
  (table + 4)[0] = 1; // expected-warning {{[gpubounds-out-of-bounds]}}
  asm volatile("{ .reg .pred on; elect.sync _|on, -1; @on st.u32 [%0], %1; }" ::"l"(p), "r"(i)); // expected-remark {{access is not checked: the inline PTX decides}}
}
