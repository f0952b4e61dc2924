// With -fgpu-rdc, calls cross files and kernels launch kernels.
#include "scenario.h"

struct Range {
  long first, end;
};
__device__ void store_elsewhere(int *p, int i);
__device__ int sum_elsewhere(Range range, const int *p);
extern __device__ int table_elsewhere[8];

__global__ void call_elsewhere(int *p, int i) { store_elsewhere(p, i); }
SCENARIO(call_into_other_file) {
  Buffer<int> p(4);
  call_elsewhere<<<1, 1>>>(p, 4 - fixed); // BUG: out-of-bounds
  REQUIRE(p.read()[3] == fixed);
}

__global__ void pass_variables(int *out, int i) {
  __shared__ int shared[4];
  int own[4] = {};
  shared[3] = 0;
  store_elsewhere(threadIdx.x ? own : shared, i);
  atomicAdd(out, threadIdx.x ? own[3] : shared[3]);
}
SCENARIO(local_and_shared_into_other_file) {
  Buffer<int> out(1);
  pass_variables<<<1, 2>>>(out, 4 - fixed); // BUG: out-of-bounds
  REQUIRE(out.read()[0] == 2 * fixed);
}

__global__ void pass_table(int *out, int count) {
  static const int table[] = {1, 2, 3};
  *out = sum_elsewhere(Range{0, count}, table);
}
SCENARIO(static_table_into_other_file) {
  Buffer<int> out(1);
  pass_table<<<1, 1>>>(out, 4 - fixed); // BUG: out-of-bounds
  REQUIRE(out.read()[0] == 6);
}

// The other file's sites can no longer be read from the device.
__global__ void call_and_trap(int *p, int i) {
  store_elsewhere(p, i);
  if (i == 4) __trap();
}
SCENARIO(context_dies_after_call) {
  Buffer<int> p(4);
  call_and_trap<<<1, 1>>>(p, 4 - fixed); // BUG: out-of-bounds
  cudaDeviceSynchronize(); // BUG: api-error
}

static __global__ void index_elsewhere(int i) { table_elsewhere[i] = 1; } // BUG: out-of-bounds
SCENARIO(variable_of_other_file) { index_elsewhere<<<1, 1>>>(8 - fixed); }

__global__ void child(int *p) { p[threadIdx.x] = 1; } // BUG: out-of-bounds
__global__ void parent(int *p, int n) { child<<<1, n>>>(p); }
SCENARIO(launch_from_device) {
  Buffer<int> p(4);
  parent<<<1, 1>>>(p, 5 - fixed);
  REQUIRE(p.read()[3] == 1);
}
