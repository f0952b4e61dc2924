// An object belongs to its own context, whichever is current.
#include "scenario.h"

#include <cuda.h>

static CUcontext current() {
  CUcontext context = nullptr;
  OK(cudaFree(nullptr));
  OK(cuCtxGetCurrent(&context));
  return context;
}

static CUcontext another_context() {
  CUcontext context = nullptr;
#if CUDA_VERSION >= 13000
  OK(cuCtxCreate(&context, nullptr, 0, 0));
#else
  OK(cuCtxCreate(&context, 0, 0));
#endif
  return context;
}

SCENARIO(graph_of_another_context) {
  CUcontext first = current();
  CUcontext second = another_context();
  int *p = nullptr;
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  OK(cudaMalloc(&p, 4));
  Buffer<int *> holder({p});
  OK(cudaStreamCreate(&stream));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  mark_through<<<1, 1, 0, stream>>>(holder, 0); // BUG: use-after-free
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cuCtxSetCurrent(first));
  OK(cudaGraphInstantiate(&executable, graph));
  if (!fixed) OK(cudaFree(p));
  OK(cudaGraphLaunch(executable, stream));
  OK(cuCtxSetCurrent(second));
  OK(cudaStreamSynchronize(stream));
  if (fixed) OK(cudaFree(p));
}

SCENARIO(stream_of_another_context) {
  CUcontext first = current();
  another_context();
  int *p = nullptr;
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreate(&stream));
  OK(cuCtxSetCurrent(first));
  OK(cudaMallocAsync(&p, 4, stream));
  Buffer<int *> holder({p});
  mark_through<<<1, 1, 0, stream>>>(holder, 0);
  OK(cudaFreeAsync(p, stream));
  if (!fixed) mark<<<1, 1, 0, stream>>>(p, 0); // BUG: use-after-free
  OK(cudaStreamSynchronize(stream));
}

SCENARIO(green_context) {
  CUcontext primary = current();
  CUcontext context = nullptr;
  CUdevResource all;
  CUdevResource part;
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  unsigned groups = 1;
  int *p = nullptr;
  OK(cudaMalloc(&p, 4));
  Buffer<int *> holder({p});
  mark_through<<<1, 1>>>(holder, 0);
  OK(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
  OK(cuDevSmResourceSplitByCount(&part, &groups, &all, nullptr, 0, 16));
  OK(cuDevResourceGenerateDesc(&description, &part, 1));
  OK(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  OK(cuCtxFromGreenCtx(&context, green));
  OK(cuCtxSetCurrent(context));
  mark_through<<<1, 2 - fixed>>>(holder, 0); // BUG: out-of-bounds
  OK(cudaDeviceSynchronize());
  OK(cuCtxSetCurrent(primary));
  OK(cuGreenCtxDestroy(green));
  if (!fixed) OK(cudaFree(p));
  mark_through<<<1, 1>>>(holder, 0); // BUG: use-after-free
  if (fixed) OK(cudaFree(p));
}

SCENARIO(pool_block_outlives_context) {
  CUcontext first = current();
  CUcontext second = another_context();
  int *p = nullptr;
  OK(cudaMallocAsync(&p, 4, nullptr));
  OK(cuCtxDestroy(second));
  OK(cuCtxSetCurrent(first));
  mark<<<1, 2 - fixed>>>(p, 0); // BUG: out-of-bounds
  OK(cudaFreeAsync(p, nullptr));
}
