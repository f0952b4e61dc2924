// Which faults are one error, in what order they come, and what a suppression does.
#include "modules.h"
#include "scenario.h"

#include <gpubounds.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>

__global__ GPUBOUNDS_UNCHECKED void peek(const int *p, int i, int *out) { *out = p[i]; }
static int word_at(const int *p, int i) {
  Buffer<int> out(1);
  peek<<<1, 1>>>(p, i, out);
  return out.read()[0];
}

__attribute__((noinline, disable_tail_calls)) static void legacy_caller(int *p, long i) { mark<<<1, 1>>>(p, i); }

// OPTIONS: suppressions=sources/legacy.supp
SCENARIO(suppression_covers_one_caller) {
  Buffer<int> p(4);
  legacy_caller(p, fixed ? 0 : 4);
  mark<<<1, 1>>>(p, fixed ? 0 : 5); // BUG: out-of-bounds
  legacy_caller(p, fixed ? 0 : 6);
  REQUIRE(fixed || (word_at(p, 4) == 7 && word_at(p, 5) != 7 && word_at(p, 6) == 7));
}

struct Pair {
  int first[2];
  int second;
};
__device__ int legacy_read(const int *p, int i) { return p[i]; }
__global__ void read_legacy(const Pair *pair, const int *which, int *out) {
  __shared__ int tile[4];
  extern __shared__ int rest[];
  rest[0] = 6;
  tile[0] = 0;
  __syncthreads();
  out[0] = legacy_read(pair->first, *which);
  out[1] = legacy_read(tile, *which == 2 ? int(rest - tile) : 0);
  out[2] = legacy_read(out, *which == 2 ? 1 << 30 : 0); // It would kill the context.
  out[3] = pair->first[*which]; // BUG: out-of-bounds
}
// OPTIONS: suppressions=sources/legacy.supp
SCENARIO(suppressed_access_is_performed) {
  Buffer<Pair> pair({{{1, 2}, 3}});
  Buffer<int> which({fixed ? 1 : 2}), out(4);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  read_legacy<<<1, 1, 4>>>(pair, which, out);
  REQUIRE(fixed || out.read() == std::vector<int>({3, 6, 0, 0}));
  OK(cudaMemset(out, 0, 16));
  OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  read_legacy<<<1, 1, 4, cudaStreamPerThread>>>(pair, which, out);
  OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphLaunch(executable, nullptr));
  REQUIRE(fixed || out.read() == std::vector<int>({3, 6, 0, 0}));
}

SCENARIO(two_callers_of_one_library_kernel) {
  Buffer<int> first(8), second(8);
  thrust::fill_n(thrust::device, first.data, 9 - fixed, 1); // BUG: out-of-bounds
  thrust::fill_n(thrust::device, second.data, 9 - fixed, 1); // BUG: out-of-bounds
}

SCENARIO(long_run_of_faulty_launches) {
  Buffer<int> p(1), other(1);
  for (int i = 0; i < 30000; ++i) mark<<<1, 1>>>(p, !fixed); // BUG: out-of-bounds
  mark_through<<<1, 1>>>(Buffer<int *>({other.data}), !fixed); // BUG: out-of-bounds
}

// EXPECT: first_module.cu:1(.*\n)*.*second_module.cu:2
SCENARIO(reloaded_module) {
  Buffer<int> p(1);
  run_module("first_module.cubin", p, !fixed); // BUG: out-of-bounds
  run_module("second_module.cubin", p, !fixed); // BUG: out-of-bounds
}

__global__ void sum_row(const int *rows, const int *which, const int *values, int n, int *out) {
  int row = rows[*which] - 1; // BUG: out-of-bounds
  for (int i = 0; i < n; ++i) out[i] = values[row * n + i]; // BUG: out-of-bounds
}
// EXPECT: after a 4-byte block(.*\n)*.*before a 32-byte block(.*\n)*.*\[api-error\]
SCENARIO(cause_comes_before_effect) {
  Buffer<int> rows({1}), which({!fixed}), values(8), out(8);
  sum_row<<<1, 1>>>(rows, which, values, 8, out);
  OK(cudaStreamSynchronize(nullptr));
  cudaSetDevice(fixed ? 0 : 99); // BUG: api-error
}

// OPTIONS: summary=1
// EXPECT: 1 proven, 2 checked, 1 partly checked, 0 unchecked
SCENARIO(coverage) {
  Buffer<int> p(1);
  Buffer<int *> holder({p.data});
  mark<<<1, 1>>>(p, 0);
  mark_through<<<1, 1>>>(holder, 0);
  mark<<<1, 1>>>(p, !fixed); // BUG: out-of-bounds
  word_at(p, 0);
}
