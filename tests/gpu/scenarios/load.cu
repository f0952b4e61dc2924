// Very many faults, blocks and threads.
#include "scenario.h"

#include <chrono>
#include <thread>
#include <utility>

// ALONE
// EXPECT: and 10\d{5} more threads
__global__ void far_and_often(int *p, long first) {
  for (int i = 0; i < 1000; ++i) p[first + i] = i; // BUG: out-of-bounds
}
SCENARIO(billion_faults) {
  Buffer<int> p(1000);
  far_and_often<<<4096, 256>>>(p, fixed ? 0 : 1000);
  OK(cudaDeviceSynchronize());
}

__global__ void touch_ends(int *const *blocks, const int *sizes, int n, int excess) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) blocks[i][sizes[i] - 1 + (i == n / 2) * excess] = 1; // BUG: out-of-bounds
}
// ALONE
SCENARIO(many_blocks_and_threads) {
  std::vector<std::thread> threads;
  for (int id = 0; id < 16; ++id)
    threads.emplace_back([=] {
      const int n = 6250;
      std::vector<int *> blocks(n);
      std::vector<int> sizes(n);
      for (int i = 0; i < n; ++i) {
        sizes[i] = 1 + (i * 31 + id) % 256;
        OK(cudaMalloc(&blocks[i], sizes[i] * sizeof(int)));
        if (i % 16 == 0) mark<<<1, sizes[i], 0, cudaStreamPerThread>>>(blocks[i], 0);
      }
      Buffer<int *> table(blocks);
      Buffer<int> counts(sizes);
      for (int done = 0; done < n; done += 625) {
        touch_ends<<<(n + 255) / 256, 256, 0, cudaStreamPerThread>>>(table + done, counts + done, n - done,
                                                                     id == 3 && !fixed);
        for (int i = done; i < done + 625; ++i) OK(cudaFree(blocks[i]));
      }
    });
  for (std::thread &thread : threads) thread.join();
}

template <int Instance> __device__ void one_site(int *p, int i) { p[i] = Instance; } // BUG: out-of-bounds
template <int... Instances> __device__ void sites(int *p, int i, std::integer_sequence<int, Instances...>) {
  (one_site<Instances>(p, i), ...);
}
template <int Group> __global__ void many_sites(int *p, int i) { sites(p, i, std::make_integer_sequence<int, 128>()); }
template <int... Groups> static void launch_groups(int *p, int i, std::integer_sequence<int, Groups...>) {
  (many_sites<Groups><<<1, 1>>>(p, i), ...);
}
// EXPECT: more distinct faults than the log holds
SCENARIO(log_fills) {
  Buffer<int> p(1);
  launch_groups(p, !fixed, std::make_integer_sequence<int, 33>());
}
