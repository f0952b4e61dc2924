// The twin of a fully proven kernel has the unchecked kernel's instructions and registers.
// RUN: %plain_device -O3 %s -o %t.plain.ptx && %device -O3 %s -o %t.checked.ptx
// RUN: sed -n '/entry product(/,/^}/p' %t.plain.ptx | sed -E 's/BB[0-9]+/BB/g' > %t.plain
// RUN: sed -n '/entry product__gpubounds_twin(/,/^}/p' %t.checked.ptx | sed -E 's/__gpubounds_twin//; s/BB[0-9]+/BB/g' > %t.twin
// RUN: grep -q fma %t.plain && diff %t.plain %t.twin
// RUN: FileCheck %s < %t.checked.ptx
// RUN: ptxas -arch=sm_90 -v %t.checked.ptx -o /dev/null 2>&1 | FileCheck --check-prefix=GATHER %s

// CHECK-DAG: product__gpubounds_plan
// CHECK-DAG: .entry product(
// CHECK-DAG: .maxntid 1024
extern "C" __global__ void product(float *c, const float *a, const float *b, int n) {
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y;
  if (column >= n) return;
  float total = 0;
  for (int k = 0; k < n; ++k) total += a[row * n + k] * b[k * n + column];
  c[row * n + column] = total;
}

// A twin that keeps a check must still fit 32 registers, which full occupancy needs.
// It writes its record without a call.
// RUN: sed -n '/entry gather__gpubounds_twin(/,/^}/p' %t.checked.ptx > %t.gather
// RUN: grep -q st.volatile.global %t.gather && not grep call %t.gather
// GATHER: Compiling entry function 'gather__gpubounds_twin'
// GATHER: Used {{[12][0-9]|3[0-2]}} registers
// GATHER-SAME: used 0 barriers
extern "C" __global__ void gather(float *out, const float *in, const int *from) {
  out[threadIdx.x] = in[from[threadIdx.x]];
}

// So must the twin of a tiny kernel that follows a pointer.
// RUN: ptxas -arch=sm_90 -v -e walk__gpubounds_twin %t.checked.ptx -o /dev/null 2>&1 | grep "Used 32 registers"
struct Link {
  Link *next;
  int value;
};
extern "C" __global__ void walk(Link *link) {
  for (; link; link = link->next) ++link->value;
}

// No exit moves the points where a warp reconverges.
// RUN: sed -n '/entry meet__gpubounds_twin(/,/^}/p' %t.checked.ptx > %t.meet
// RUN: grep -q __gpubounds_record %t.meet && not grep 'exit;' %t.meet
extern "C" __global__ void meet(int *next) {
  for (int at = int(threadIdx.x); at; at = next[at]) next[0] = at;
  __syncthreads();
}
