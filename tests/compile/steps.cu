// Each optional step can be switched off, and each step dumped.
// RUN: %device -O3 %s -o %t.ptx -fplugin-arg-gpubounds-dump=analyse 2>&1 | FileCheck --check-prefix=DUMP %s
// RUN: grep -q scale__cautious__gpubounds_twin %t.ptx
// RUN: %device -O3 %s -o %t.ptx -fplugin-arg-gpubounds-disable=cautious-twin,launch-proofs \
// RUN:   -fplugin-arg-gpubounds-dump=launch-proofs 2>&1 | FileCheck --check-prefix=OFF %s
// RUN: not grep cautious %t.ptx
// RUN: not %device -O3 %s -o %t.ptx -fplugin-arg-gpubounds-disable=compare 2>&1 | FileCheck --check-prefix=UNKNOWN %s

// DUMP: *** scale after analyse
// DUMP-NEXT: write at [[@LINE+4]]:{{.*}} bounds at launch
// DUMP: define {{.*}}ptx_kernel
// OFF: write at [[@LINE+2]]:{{.*}} bounds on the device
// UNKNOWN: disable=compare names an unknown step. It takes split-fields
extern "C" __global__ void scale(float *out, int n) { out[threadIdx.x % n] = 1; }
