// The allocations that a graph makes and frees by itself.
#include "scenario.h"

template <class Work> static cudaGraphExec_t capture(cudaStream_t stream, Work work) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  work();
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&executable, graph));
  return executable;
}

static cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreate(&stream));
  return stream;
}

__global__ void read_back(int *out, const int *p) { *out = *p; } // BUG: use-after-free
// EXPECT: Freed at
SCENARIO(node_after_free_node) {
  Buffer<int> out(1);
  cudaStream_t stream = new_stream();
  cudaGraphExec_t executable = capture(stream, [&] {
    int *p = nullptr;
    OK(cudaMallocAsync(&p, 64, stream));
    mark<<<1, 16, 0, stream>>>(p, 0);
    if (!fixed) OK(cudaFreeAsync(p, stream));
    read_back<<<1, 1, 0, stream>>>(out, p);
    if (fixed) OK(cudaFreeAsync(p, stream));
  });
  for (int replay = 0; replay < 3; ++replay) OK(cudaGraphLaunch(executable, stream));
  REQUIRE(out.read()[0] == 7 || !fixed);
}

__global__ void read_later(int *out, const int *p) { *out = *p; } // BUG: use-after-free
// One graph allocates, and another graph or the stream frees.
SCENARIO(launch_after_graph_has_freed) {
  Buffer<int> out(1);
  cudaStream_t stream = new_stream();
  int *p = nullptr;
  cudaGraphExec_t producer = capture(stream, [&] {
    OK(cudaMallocAsync(&p, 64, stream));
    mark<<<1, 16, 0, stream>>>(p, 0);
  });
  cudaGraphExec_t consumer = capture(stream, [&] {
    mark<<<1, 16, 0, stream>>>(p, 0);
    OK(cudaFreeAsync(p, stream));
  });
  OK(cudaGraphLaunch(producer, stream));
  OK(cudaFreeAsync(p, stream));
  OK(cudaGraphLaunch(producer, stream));
  if (!fixed) OK(cudaGraphLaunch(consumer, stream));
  read_later<<<1, 1, 0, stream>>>(out, p);
  if (fixed) OK(cudaGraphLaunch(consumer, stream));
  REQUIRE(out.read()[0] == 7 || !fixed);
}

SCENARIO(copy_after_stream_has_freed) {
  cudaStream_t stream = new_stream();
  int *p = nullptr;
  int value = 0;
  cudaGraphExec_t producer = capture(stream, [&] {
    OK(cudaMallocAsync(&p, 64, stream));
    mark<<<1, 16, 0, stream>>>(p, 0);
  });
  OK(cudaGraphLaunch(producer, stream));
  if (!fixed) OK(cudaFreeAsync(p, stream));
  cudaMemcpyAsync(&value, p, sizeof value, cudaMemcpyDeviceToHost, stream); // BUG: use-after-free
  if (fixed) OK(cudaFreeAsync(p, stream));
  OK(cudaStreamSynchronize(stream));
  REQUIRE(value == 7 || !fixed);
}

// Later allocations get the addresses of earlier ones, in two branches.
SCENARIO(addresses_that_a_graph_reuses) {
  Buffer<int> out(2);
  cudaStream_t streams[] = {new_stream(), new_stream()};
  cudaEvent_t event = nullptr;
  OK(cudaEventCreate(&event));
  auto order = [&](int first) {
    OK(cudaEventRecord(event, streams[first]));
    OK(cudaStreamWaitEvent(streams[1 - first], event));
  };
  cudaGraphExec_t executable = capture(streams[0], [&] {
    order(0);
    for (int step = 0; step < 20; ++step) {
      cudaStream_t stream = streams[step % 2];
      const int count = 1 + step * 7919 % 3000;
      int *p = nullptr;
      OK(cudaMallocAsync(&p, count * sizeof(int), stream));
      mark<<<1, 1, 0, stream>>>(p, count - 1);
      OK(cudaMemcpyAsync(out + step % 2, p + count - 1, sizeof(int), cudaMemcpyDeviceToDevice, stream));
      OK(cudaFreeAsync(p, stream));
      if (step % 5 == 0) order(step % 2);
    }
    order(1);
  });
  for (int replay = 0; replay < 3; ++replay) OK(cudaGraphLaunch(executable, streams[0]));
  REQUIRE(out.read() == (std::vector<int>{7, 7}));
}
