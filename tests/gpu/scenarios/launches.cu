// Every route by which a kernel can be launched.
#include "scenario.h"

#include <atomic>
#include <cuda.h>
#include <thread>

SCENARIO(launch_function) {
  Buffer<int> p(4);
  long first = 4 - fixed;
  void *arguments[] = {&p.data, &first};
  OK(cudaLaunchKernel((void *)mark, 1, 1, arguments)); // BUG: out-of-bounds
}

SCENARIO(launch_with_cluster) {
  Buffer<int> p(4);
  cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {2, 1, 1};
  cudaLaunchConfig_t config = {2, 1, 0, nullptr, &cluster, 1};
  OK(cudaLaunchKernelEx(&config, mark, p.data, 4L - fixed)); // BUG: out-of-bounds
  REQUIRE(p.read()[3] == 7 * fixed);
}

SCENARIO(launch_by_handle) {
  Buffer<int> p(4);
  cudaKernel_t handle = nullptr;
  long first = 4 - fixed;
  void *arguments[] = {&p.data, &first};
  OK(cudaGetKernel(&handle, mark));
  OK(cudaLaunchKernel((void *)handle, 1, 1, arguments)); // BUG: out-of-bounds
  OK(cudaGetLastError());
}

SCENARIO(launch_through_driver) {
  Buffer<int> p(4);
  cudaFunction_t function = nullptr;
  long first = 4 - fixed;
  void *arguments[] = {&p.data, &first};
  OK(cudaGetFuncBySymbol(&function, (void *)mark));
  OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr)); // BUG: out-of-bounds
  REQUIRE(p.read()[3] == 7 * fixed);
}

SCENARIO(second_of_two_launches) {
  Buffer<int> large(8), small(4 + fixed);
  mark<<<1, 5>>>(large, 0);
  mark<<<1, 5>>>(small, 0); // BUG: out-of-bounds
  mark<<<1, 5>>>(large, 0);
}

template <class Work> static cudaGraph_t capture(cudaStream_t stream, Work work) {
  cudaGraph_t graph = nullptr;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  work();
  OK(cudaStreamEndCapture(stream, &graph));
  return graph;
}
SCENARIO(graph_with_node_updated) {
  Buffer<int> p(4);
  cudaGraphExec_t executable = nullptr;
  cudaGraph_t graph = capture(cudaStreamPerThread, [&] { mark<<<1, 1, 0, cudaStreamPerThread>>>(p, 0); });
  cudaGraphNode_t node = nullptr;
  cudaKernelNodeParams parameters;
  size_t count = 1;
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphLaunch(executable, nullptr));
  OK(cudaGraphGetNodes(graph, &node, &count));
  OK(cudaGraphKernelNodeGetParams(node, &parameters));
  REQUIRE(parameters.func == (void *)mark);
  long first = 4 - fixed;
  void *arguments[] = {&p.data, &first};
  parameters.kernelParams = arguments;
  OK(cudaGraphExecKernelNodeSetParams(executable, node, &parameters)); // BUG: out-of-bounds
  OK(cudaGraphLaunch(executable, nullptr));
  REQUIRE(p.read()[3] == 7 * fixed);
}

SCENARIO(graph_updated_whole) {
  Buffer<int> p(4);
  cudaGraphExec_t executable = nullptr;
  cudaGraphExecUpdateResultInfo outcome;
  for (long first : {0, 4 - fixed}) {
    cudaGraph_t graph =
        capture(cudaStreamPerThread, [&] { mark<<<1, 1, 0, cudaStreamPerThread>>>(p, first); }); // BUG: out-of-bounds
    OK(executable ? cudaGraphExecUpdate(executable, graph, &outcome) : cudaGraphInstantiate(&executable, graph));
    OK(cudaGraphDestroy(graph));
    OK(cudaGraphLaunch(executable, nullptr));
  }
  REQUIRE(p.read()[3] == 7 * fixed);
  OK(cudaGraphExecDestroy(executable));
}

SCENARIO(graph_outlives_block_and_source) {
  int *p = nullptr;
  cudaGraphExec_t executable = nullptr;
  OK(cudaMalloc(&p, 4));
  cudaGraph_t graph =
      capture(cudaStreamPerThread, [&] { mark<<<1, 1, 0, cudaStreamPerThread>>>(p, 0); }); // BUG: use-after-free
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphDestroy(graph));
  OK(cudaGraphLaunch(executable, nullptr));
  if (!fixed) OK(cudaFree(p));
  OK(cudaGraphLaunch(executable, nullptr));
  if (fixed) OK(cudaFree(p));
  OK(cudaGraphExecDestroy(executable));
}

// Enough live values that the checks would take it past 64 registers.
__global__ void crowded(const float *in, float *out, int shift) {
  float values[44];
#pragma unroll
  for (int i = 0; i < 44; ++i) values[i] = in[i * blockDim.x + threadIdx.x];
  __syncthreads();
  float total = 0;
#pragma unroll
  for (int i = 0; i < 44; ++i) total += values[i] * values[43 - i];
  out[threadIdx.x + shift] = total; // BUG: out-of-bounds
}
SCENARIO(largest_block) {
  Buffer<float> in(std::vector<float>(44 * 1024, 1)), out(1024);
  crowded<<<1, 1024>>>(in, out, !fixed);
  OK(cudaGetLastError());
  REQUIRE(out.read()[1023] == 44);
}

__global__ void fill_shared(int *out, int last) {
  extern __shared__ int tile[];
  tile[last] = 3; // BUG: out-of-bounds
  *out = tile[25599];
}
// OPTIONS: summary=1
// EXPECT: 1 proven, 1 checked
SCENARIO(opt_in_shared_size) {
  Buffer<int> out(1);
  OK(cudaFuncSetAttribute(fill_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 102400));
  fill_shared<<<1, 1, 102400>>>(out, 25599);
  REQUIRE(out.read()[0] == 3);
  fill_shared<<<1, 1, 102400>>>(out, 25600 - fixed);
  OK(cudaGetLastError());
}

SCENARIO(one_thread_of_many) {
  std::vector<std::thread> threads;
  for (int id = 0; id < 8; ++id)
    threads.emplace_back([=] {
      cudaStream_t stream = nullptr;
      OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
      Buffer<int> p(32);
      mark<<<1, 32, 0, stream>>>(p, id == 5 && !fixed); // BUG: out-of-bounds
      OK(cudaStreamSynchronize(stream));
    });
  for (std::thread &thread : threads) thread.join();
}

SCENARIO(second_context) {
  Buffer<int> in_first(4);
  CUcontext second = nullptr;
  mark_through<<<1, 1>>>(Buffer<int *>({in_first.data}), 0);
  OK(cuCtxCreate(&second, nullptr, 0, 0));
  {
    Buffer<int> p(4);
    mark<<<1, 5 - fixed>>>(p, 0); // BUG: out-of-bounds
  }
  OK(cuCtxDestroy(second));
}

SCENARIO(peer_memory) {
  int devices = 0;
  int can_access = 0;
  OK(cudaGetDeviceCount(&devices));
  if (devices < 2 || cudaDeviceCanAccessPeer(&can_access, 1, 0) || !can_access) std::exit(EXIT_SKIPPED);
  Buffer<int> p(4);
  OK(cudaSetDevice(1));
  OK(cudaDeviceEnablePeerAccess(0, 0));
  mark<<<1, 5 - fixed>>>(p, 0); // BUG: out-of-bounds
  OK(cudaDeviceSynchronize());
}
