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
