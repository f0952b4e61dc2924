// RUN: %verify
// RUN: sed 's/$/\r/' %s > %t.cu && %warn -Xclang -verify %t.cu -o /dev/null
// RUN: %warn -Werror -fplugin-arg-gpubounds-no-warn=all %s -o /dev/null
// RUN: %warn -Werror -fplugin-arg-gpubounds-no-warn=Out-Of-Bounds,gpubounds-misaligned %s -o /dev/null
// RUN: %warn -fplugin-arg-gpubounds-no-warn=out-of-bounds %s -o /dev/null 2>&1 | FileCheck --implicit-check-not=warning: %s
// CHECK: warning: {{.*}}[gpubounds-misaligned]
// RUN: not %warn -fplugin-arg-gpubounds-no-warn=overrun %s -o /dev/null 2>&1 | FileCheck --check-prefix=TYPO %s
// TYPO: no-warn takes 'all' or a list of kinds {{.*}}, not 'overrun'
// clang-format off
#include <gpubounds.h>

__device__ int table[4];
__device__ void set(int i) { table[i] = 1; }

__global__ void by_line() {
  table[4] = 1; // gpubounds-ignore
  table[5] = 1; /* gpubounds-ignore(misaligned, out-of-bounds): on purpose */
  // gpubounds-ignore-next-line
  table[6] = 1;
  table[7] = 1; // expected-warning {{leaves 'table'}}
  set(4); // gpubounds-ignore
  *(int *)((char *)table + 1) = 1; /* gpubounds-ignore(out-of-bounds) */ // expected-warning {{multiple of 4}}
}

// gpubounds-ignore-function(out-of-bounds)
// It tests the checker.
template <int N>
__global__ void by_function() {
  table[N] = 1;
}
template __global__ void by_function<4>();
__global__ void after_it() { table[4] = 1; } // expected-warning {{leaves 'table'}}

__global__ GPUBOUNDS_UNCHECKED void by_attribute() { table[4] = 1; }

__global__ void fill() { table[threadIdx.x] = 1; } // expected-warning {{leaves 'table'}}
void by_launch() {
  fill<<<1, 5>>>(); // gpubounds-ignore
  fill<<<1, 6>>>(); // expected-note {{launched here}}
}

#pragma clang diagnostic ignored "-Wbackend-plugin"
__global__ void by_pragma() { table[4] = 1; }
