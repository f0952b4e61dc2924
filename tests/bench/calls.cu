// Programs that spend their time in CUDA calls. The large sizes keep 100,000 other blocks alive.
#include "workload.h"

class Crowd {
public:
  explicit Crowd(const Run &run) : blocks(run.size(10, run.is_once ? 1000 : 100000)) {
    for (int *&block : blocks) OK(cudaMalloc(&block, 400));
  }
  Crowd(const Crowd &) = delete;
  ~Crowd() {
    for (int *block : blocks) cudaFree(block);
  }
  int *pick(int i) const { return blocks[scatter_bits(i) % blocks.size()]; }

private:
  std::vector<int *> blocks;
};

__global__ void touch(int *out, int *other, int first, int n) {
  int i = first + threadIdx.x;
  if (i < n) other[i] = out[i] = i;
}
WORKLOAD(host, tiny_launches) {
  Crowd crowd(run);
  Buffer<int> out(100);
  run.measure(out, [&] {
    for (int i = 0; i < 200; ++i) touch<<<1, 32>>>(out, crowd.pick(i), i % 90, 100);
  });
}

__global__ void touch_indexed(int *out, const int *at, int first) { out[at[first + threadIdx.x]] = 1; }
WORKLOAD(host, tiny_gathers) {
  Crowd crowd(run);
  Buffer<int> at(indices(300, 100)), out(100);
  run.measure(out, [&] {
    for (int i = 0; i < 200; ++i) touch_indexed<<<1, 32>>>(i % 2 ? out.data : crowd.pick(i), at, i);
  });
}

WORKLOAD(host, graph_replay) {
  Crowd crowd(run);
  Buffer<int> out(100);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < 20; ++i) touch<<<1, 32, 0, cudaStreamPerThread>>>(out, crowd.pick(i), i, 100);
  OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphDestroy(graph));
  run.measure(out, [&] {
    for (int i = 0; i < 20; ++i) OK(cudaGraphLaunch(executable, nullptr));
  });
  OK(cudaGraphExecDestroy(executable));
}

template <class Allocate, class Free> static void measure_churn(Run &run, Allocate allocate, Free release) {
  Crowd crowd(run);
  Buffer<int> out(100);
  run.measure(out, [&] {
    for (int i = 0; i < 200; ++i) {
      int *scratch = nullptr;
      OK(allocate(&scratch, 400 + scatter_bits(i) % 50 * 1000));
      touch<<<1, 32>>>(out, scratch, i % 90, 100);
      OK(release(scratch));
    }
  });
}
WORKLOAD(host, allocation_churn) {
  measure_churn(
      run, [](int **p, size_t size) { return cudaMalloc(p, size); }, [](int *p) { return cudaFree(p); });
}
WORKLOAD(host, pool_churn) {
  measure_churn(
      run, [](int **p, size_t size) { return cudaMallocAsync(p, size, nullptr); },
      [](int *p) { return cudaFreeAsync(p, nullptr); });
}
