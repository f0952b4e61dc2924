// Padding, held blocks, twins and raised limits do not show.
#include "scenario.h"

#include <csignal>
#include <cuda.h>
#include <sys/mman.h>

template <class Work> static cudaGraph_t capture(Work work) {
  cudaGraph_t graph = nullptr;
  OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  work();
  OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  return graph;
}

template <class Work> static void run_as_graph(Work work) {
  cudaGraphExec_t executable = nullptr;
  OK(cudaGraphInstantiate(&executable, capture(work)));
  OK(cudaGraphLaunch(executable, nullptr));
  OK(cudaDeviceSynchronize());
}

SCENARIO(managed_block_has_its_own_size) {
  cudaStream_t stream = nullptr;
  int *blocks[3] = {};
  OK(cudaStreamCreate(&stream));
  for (int *&block : blocks) OK(cudaMallocManaged(&block, 4096, cudaMemAttachHost));
  for (int *block : blocks) OK(cudaStreamAttachMemAsync(stream, block, 4096, cudaMemAttachSingle));
  mark<<<1, 1, 0, stream>>>(blocks[1], fixed ? 0 : -1); // BUG: out-of-bounds
  OK(cudaStreamSynchronize(stream));
  for (int *block : blocks) OK(cudaFree(block));
}

SCENARIO(pointer_queries) {
  char *p = nullptr;
  size_t size = 0;
  cudaPointerAttributes attributes;
  OK(cudaMalloc(&p, 1000));
  OK(cuPointerGetAttribute(&size, CU_POINTER_ATTRIBUTE_RANGE_SIZE, (CUdeviceptr)p));
  REQUIRE(size == 1000);
  OK(cudaPointerGetAttributes(&attributes, p + 1100));
  REQUIRE(attributes.type == cudaMemoryTypeUnregistered);
  OK(cudaFree(p));
  OK(cudaPointerGetAttributes(&attributes, p));
  REQUIRE(attributes.type == cudaMemoryTypeUnregistered);
}

SCENARIO(pool_counts) {
  cudaMemPool_t pool = nullptr;
  void *p = nullptr;
  auto count = [&](cudaMemPoolAttr attribute) {
    uint64_t bytes = 0;
    OK(cudaMemPoolGetAttribute(pool, attribute, &bytes));
    return bytes;
  };
  OK(cudaDeviceGetDefaultMemPool(&pool, 0));
  for (int round = 0; round < 3; ++round) {
    OK(cudaMallocAsync(&p, 1000, nullptr));
    REQUIRE(count(cudaMemPoolAttrUsedMemCurrent) == 1000);
    OK(cudaFreeAsync(p, nullptr));
  }
  REQUIRE(count(cudaMemPoolAttrUsedMemCurrent) == 0 && count(cudaMemPoolAttrUsedMemHigh) <= 1000 + 256);
  OK(cudaDeviceSynchronize());
  OK(cudaMemPoolTrimTo(pool, 0));
  REQUIRE(count(cudaMemPoolAttrReservedMemCurrent) == 0);
}

// ALONE
SCENARIO(freed_memory_is_free) {
  size_t before = 0;
  size_t after = 0;
  size_t total = 0;
  for (size_t size : {100, 5 << 20}) Buffer<char> first_use(size);
  OK(cudaMemGetInfo(&before, &total));
  for (size_t size : {100, 5 << 20, 100 << 20}) Buffer<char> scratch(size);
  OK(cudaMemGetInfo(&after, &total));
  std::printf("%zu bytes were free, and %zu are\n", before, after);
  REQUIRE(after == before);
  cudaPitchedPtr volume;
  OK(cudaMalloc3D(&volume, {4096, 4096, (after >> 24) - 2}));
  OK(cudaFree(volume.ptr));
}

__global__ void add(int *a, const int *which, int value) { a[*which] += value; }
SCENARIO(node_parameters_outlive_instantiation) {
  Buffer<int> a(1), which(1);
  cudaGraph_t graph = capture([&] { add<<<1, 1, 0, cudaStreamPerThread>>>(a, which, 1); });
  cudaGraphExec_t executable = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaKernelNodeParams parameters;
  size_t count = 1;
  int ten = 10;
  OK(cudaGraphGetNodes(graph, &node, &count));
  OK(cudaGraphKernelNodeGetParams(node, &parameters));
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphLaunch(executable, nullptr));
  void *arguments[] = {parameters.kernelParams[0], parameters.kernelParams[1], &ten};
  parameters.kernelParams = arguments;
  OK(cudaGraphExecKernelNodeSetParams(executable, node, &parameters));
  OK(cudaGraphLaunch(executable, nullptr));
  REQUIRE(a.read()[0] == 11);
}

// Its twin needs more than 64 registers.
__global__ void mix(const float *x, const int *places, float *out, int n) {
  float sums[48] = {};
#pragma unroll 1
  for (int j = 0; j < n; ++j) {
    int i = places[(threadIdx.x + j) & 1023];
#pragma unroll
    for (int k = 0; k < 48; ++k) sums[k] = sums[k] / 2 + x[i + k];
  }
#pragma unroll
  for (int k = 0; k < 48; ++k) out[places[k] + threadIdx.x * 48 + k] = sums[k];
}
SCENARIO(largest_block_in_graph) {
  Buffer<float> x(std::vector<float>(1024, 1)), out(1024 * 48);
  Buffer<int> places(1024);
  run_as_graph([&] { mix<<<1, 1024, 0, cudaStreamPerThread>>>(x, places, out, 2); });
  REQUIRE(out.read()[0] == 1.5F);
}

__device__ __noinline__ int count_links(const int *next, int i) {
  return i < 0 ? 0 : count_links(next, next[i]) % 99 + 1;
}
__global__ void walk(const int *next, int *out) { *out = count_links(next, 19); }
SCENARIO(recursion_in_graph) {
  std::vector<int> links(20);
  for (int i = 0; i < 20; ++i) links[i] = i - 1;
  Buffer<int> next(links), out(1);
  run_as_graph([&] { walk<<<1, 32, 0, cudaStreamPerThread>>>(next, out); });
  REQUIRE(out.read()[0] == 20);
}

__global__ void take(int **blocks, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  blocks[i] = (int *)malloc(count * sizeof(int));
  for (int k = 0; blocks[i] && k < count; ++k) blocks[i][k] = i;
}
__global__ void give_back(int **blocks, int count, int *bad) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (!blocks[i] || blocks[i][0] != i || blocks[i][count - 1] != i) atomicAdd(bad, 1);
  free(blocks[i]);
}
static void fill_heap(int threads, int count) {
  Buffer<int *> blocks(threads);
  Buffer<int> bad(1);
  take<<<threads / 100, 100>>>(blocks, count);
  give_back<<<threads / 100, 100>>>(blocks, count, bad);
  REQUIRE(bad.read()[0] == 0);
}
SCENARIO(heap_full_of_small_blocks) { fill_heap(90000, 16); }

SCENARIO(heap_limit_set_late) {
  Buffer<int> a(1);
  size_t limit = 0;
  add<<<1, 1>>>(a, a, 0);
  OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 256 << 20));
  fill_heap(16000, 1000);
  OK(cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize));
  REQUIRE(limit == 256 << 20);
}

static char *page;
static void open_page(int) { mprotect(page, 1, PROT_READ | PROT_WRITE); }
SCENARIO(handled_signal_is_no_crash) {
  page = (char *)mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::signal(SIGSEGV, open_page);
  Buffer<int> a(1);
  add<<<1, 1>>>(a, a, 0);
  for (int round = 0; round < 1000; ++round) {
    mprotect(page, 1, PROT_NONE);
    *(volatile char *)page = 1;
  }
}

// The array is loaded with the module, and may get the addresses of the freed block.
__device__ int large[16 << 20];
__global__ void publish(int **holder) { *holder = large; }
SCENARIO(module_takes_freed_addresses) {
  Buffer<int *> holder(1);
  int last = 0;
  for (size_t size : {size_t(1) << 30, size_t(80) << 20}) Buffer<char> scratch(size);
  publish<<<1, 1>>>(holder);
  mark_through<<<1, 32>>>(holder, 0);
  OK(cudaMemcpyFromSymbol(&last, large, sizeof last, 31 * sizeof last));
  REQUIRE(last == 7);
  mark_through<<<1, 1>>>(holder, (16 << 20) - fixed); // BUG: out-of-bounds
}

template <class Order> static void free_on_other_stream(Order order) {
  cudaStream_t user = nullptr;
  cudaStream_t other = nullptr;
  int *p = nullptr;
  OK(cudaStreamCreate(&user));
  OK(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
  OK(cudaMallocAsync(&p, 4, user));
  mark<<<1, 1, 0, user>>>(p, 0);
  order(user, other, p);
  OK(cudaFreeAsync(p, other));
}
SCENARIO(frees_that_are_ordered) {
  free_on_other_stream([](cudaStream_t user, cudaStream_t other, int *) {
    cudaEvent_t event = nullptr;
    cudaGraphExec_t executable = nullptr;
    OK(cudaEventCreate(&event));
    OK(cudaGraphInstantiate(&executable, capture([&] {
      OK(cudaEventRecordWithFlags(event, cudaStreamPerThread, cudaEventRecordExternal));
    })));
    OK(cudaGraphLaunch(executable, user));
    OK(cudaStreamWaitEvent(other, event));
  });
  free_on_other_stream([](cudaStream_t, cudaStream_t, int *p) {
    int word = 0;
    CUDA_MEMCPY2D copy = {
        0, 0, CU_MEMORYTYPE_DEVICE, nullptr, (CUdeviceptr)p, nullptr, 4, 0, 0, CU_MEMORYTYPE_HOST, &word, 0, nullptr, 4,
        4, 1};
    OK(cuMemcpy2D(&copy));
  });
  free_on_other_stream([](cudaStream_t user, cudaStream_t, int *p) {
    int word = 0;
    OK(cudaMemcpyAsync(&word, p, sizeof word, cudaMemcpyDeviceToHost, user));
  });
}
