// Code for which one test stands for many checks, and pointers that inherit bounds.
#include "scenario.h"

// The threads of the faulty row take the checked copy of the loop, and must still meet the others afterwards.
__global__ void sum_rows(int *total, const int *starts, const int *values) {
  int sum = 0;
  for (int j = starts[threadIdx.x]; j < starts[threadIdx.x + 1]; ++j) sum += values[j]; // BUG: out-of-bounds
  for (int distance = 16; distance; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (!threadIdx.x) *total = sum;
}
SCENARIO(last_row_too_long) {
  std::vector<int> starts(33);
  for (int row = 0; row <= 32; ++row) starts[row] = 10 * row;
  starts[32] += !fixed;
  Buffer<int> total(1), on_device(starts), values(std::vector<int>(320, 1));
  sum_rows<<<1, 32>>>(total, on_device, values);
  REQUIRE(total.read()[0] == 320);
}

struct Link {
  Link *next;
  int first, second;
};
__global__ void sum_list(int *total, const Link *link) {
  while (link) {
    *total += link->first;
    const int second = link->second; // BUG: out-of-bounds
    link = link->next;
    *total += second;
  }
}
SCENARIO(link_into_short_block) {
  Buffer<int> total(1), tail(std::vector<int>(4 - !fixed, 0));
  Buffer<Link> links(2);
  const Link given[] = {{links.data + 1, 1, 2}, {reinterpret_cast<Link *>(tail.data), 3, 4}};
  OK(cudaMemcpy(links, given, sizeof given, cudaMemcpyHostToDevice));
  sum_list<<<1, 1>>>(total, links);
  REQUIRE(total.read()[0] == 10);
}

__global__ void mark_first(int *const *holder, int last) { (*holder)[last] = 7; } // BUG: out-of-bounds
SCENARIO(table_moves_under_graph) {
  Buffer<int> target(8);
  Buffer<int *> holder(std::vector<int *>{target.data});
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  mark_first<<<1, 1, 0, cudaStreamPerThread>>>(holder, 7);
  OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphLaunch(executable, nullptr));
  std::vector<void *> crowd(50000);
  for (void *&block : crowd) OK(cudaMalloc(&block, 8));
  Buffer<int> later(8 - !fixed);
  OK(cudaMemcpy(holder, &later.data, sizeof(int *), cudaMemcpyHostToDevice));
  for (int replay = 0; replay < 2; ++replay) {
    OK(cudaGraphLaunch(executable, nullptr));
    OK(cudaDeviceSynchronize());
  }
  for (void *block : crowd) OK(cudaFree(block));
  OK(cudaGraphExecDestroy(executable));
  OK(cudaGraphDestroy(graph));
}

// The speculative copy of the loop is given up for a row inside a block, and for the faulty one.
__global__ void sum_column(int *total, const int *const *rows, int count) {
  int sum = 0;
  for (int row = 0; row < count; ++row) sum += rows[row][threadIdx.x]; // BUG: out-of-bounds
  atomicAdd(total, sum);
}
SCENARIO(one_row_too_short) {
  Buffer<int> total(1), whole(std::vector<int>(64, 1)), last(std::vector<int>(32 - !fixed, 2));
  Buffer<int *> rows({whole.data, whole.data + 32, whole.data, last.data});
  sum_column<<<1, 32>>>(total, rows, 3);
  sum_column<<<1, 32>>>(total, rows.data + 2, 2);
  REQUIRE(total.read()[0] == 192 - 2 * !fixed);
}

__global__ void count_steps(int *steps, const int *next, int goal) {
  int count = 0;
  for (int at = 0; count < goal || at; ++count) at = next[at]; // BUG: out-of-bounds
  *steps = count;
}
SCENARIO(search_outlasts_attempt) {
  Buffer<int> steps(1), next({1, 2, fixed ? 0 : 3});
  count_steps<<<1, 1>>>(steps, next, fixed ? 3 << 19 : 3);
  REQUIRE(steps.read()[0] == (fixed ? 3 << 19 : 4));
}

__global__ void fill_rows(int *const *rows, const int *width, int count) {
  for (int i = 0; i < count; ++i) rows[threadIdx.x][i * *width] = 1; // BUG: null-pointer
}
SCENARIO(loop_that_never_runs_reads_nothing) {
  Buffer<int> width({1});
  fill_rows<<<1, 1>>>(nullptr, nullptr, 0);
  Buffer<int *> rows(std::vector<int *>{fixed ? width.data : nullptr});
  fill_rows<<<1, 1>>>(rows, width, 1);
  OK(cudaDeviceSynchronize());
}
