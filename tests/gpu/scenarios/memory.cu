// Every kind of memory has its bounds and its lifetime.
#include "scenario.h"

#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

// EXPECT: ^========= Invalid __global__ write of size 4 bytes \[out-of-bounds\]\n=========     at scale\(float\*, int\) in \S*memory.cu:\d+:\d+\n
// EXPECT: by thread \(2\d\d,0,0\) in block \(3,0,0\), and 23 more threads\n=========     Address 0x[0-9a-f]+ is \d+ bytes after a 4000-byte block\n
// EXPECT: Allocated at .*\n(.*\n)*.*Launched at device_block\(bool\) in \S*memory.cu(.*\n)*========= ERROR SUMMARY: 1 error\n$
__global__ void scale(float *x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = 2; // BUG: out-of-bounds
}
SCENARIO(device_block) {
  Buffer<float> x(1000);
  for (int repeat = 0; repeat < 3; ++repeat) {
    scale<<<4, 256>>>(x, fixed ? 1000 : 1024);
    REQUIRE(x.read()[999] == 2);
  }
}

SCENARIO(pitched) {
  int *p = nullptr;
  size_t pitch = 0;
  OK(cudaMallocPitch(&p, &pitch, 100, 8));
  mark<<<1, 1>>>(p, pitch * 8 / sizeof(int) - fixed); // BUG: out-of-bounds
  OK(cudaFree(p));
}

SCENARIO(volume) {
  cudaPitchedPtr memory;
  OK(cudaMalloc3D(&memory, make_cudaExtent(100, 8, 3)));
  mark<<<1, 1>>>((int *)memory.ptr, memory.pitch * 24 / sizeof(int) - fixed); // BUG: out-of-bounds
  OK(cudaFree(memory.ptr));
}

SCENARIO(managed) {
  int *p = nullptr;
  OK(cudaMallocManaged(&p, 40));
  mark<<<1, 11 - fixed>>>(p, 0); // BUG: out-of-bounds
  OK(cudaDeviceSynchronize());
  REQUIRE(p[9] == 7);
  OK(cudaFree(p));
}

SCENARIO(pinned) {
  int *p = nullptr;
  OK(cudaMallocHost(&p, 40));
  mark<<<1, 11 - fixed>>>(p, 0); // BUG: out-of-bounds
  OK(cudaFreeHost(p));
  if (!fixed) mark<<<1, 1>>>(p, 0); // BUG: use-after-free
}

SCENARIO(registered) {
  std::vector<int> host(4096);
  OK(cudaHostRegister(host.data(), 40, cudaHostRegisterMapped));
  mark<<<1, 11 - fixed>>>(host.data(), 0); // BUG: out-of-bounds
  OK(cudaDeviceSynchronize());
  OK(cudaHostUnregister(host.data()));
  REQUIRE(host[9] == 7 && host[10] == 0);
}

SCENARIO(pool) {
  int *p = nullptr;
  int *again = nullptr;
  OK(cudaMallocAsync(&p, 40, nullptr));
  mark<<<1, 11 - fixed>>>(p, 0); // BUG: out-of-bounds
  OK(cudaFreeAsync(p, nullptr));
  OK(cudaMallocAsync(&again, 40, nullptr));
  mark<<<1, 1>>>(fixed ? again : p, 0); // BUG: use-after-free
  OK(cudaFreeAsync(again, nullptr));
}

SCENARIO(captured_allocation) {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  int *p = nullptr;
  OK(cudaStreamCreate(&stream));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaMallocAsync(&p, 40, stream));
  mark<<<1, 11 - fixed, 0, stream>>>(p, 0); // BUG: out-of-bounds
  OK(cudaFreeAsync(p, stream));
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&executable, graph));
  for (int replay = 0; replay < 2; ++replay) OK(cudaGraphLaunch(executable, stream));
  OK(cudaStreamSynchronize(stream));
}

SCENARIO(allocation_node) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaGraphNode_t nodes[3];
  cudaMemAllocNodeParams memory = {};
  memory.poolProps.allocType = cudaMemAllocationTypePinned;
  memory.poolProps.location.type = cudaMemLocationTypeDevice;
  memory.bytesize = 40;
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphAddMemAllocNode(&nodes[0], graph, nullptr, 0, &memory));
  long first = 10 - fixed;
  void *arguments[] = {&memory.dptr, &first};
  cudaKernelNodeParams kernel = {(void *)mark, 1, 1, 0, arguments, nullptr};
  OK(cudaGraphAddKernelNode(&nodes[1], graph, &nodes[0], 1, &kernel)); // BUG: out-of-bounds
  OK(cudaGraphAddMemFreeNode(&nodes[2], graph, &nodes[1], 1, memory.dptr));
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphLaunch(executable, nullptr));
  OK(cudaDeviceSynchronize());
}

SCENARIO(driver_block) {
  CUdeviceptr p = 0;
  size_t size = 0;
  OK(cudaFree(nullptr));
  OK(cuMemAlloc(&p, 40));
  OK(cuMemGetAddressRange(nullptr, &size, p));
  REQUIRE(size == 40);
  mark<<<1, 11 - fixed>>>((int *)p, 0); // BUG: out-of-bounds
  OK(cuMemFree(p));
}

SCENARIO(virtual_memory) {
  const size_t piece = 2 << 20;
  CUdeviceptr p = 0;
  CUmemAllocationProp properties = {};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  OK(cudaFree(nullptr));
  OK(cuMemAddressReserve(&p, 4 * piece, 0, 0, 0));
  for (size_t i = 0; i < 2; ++i) {
    CUmemGenericAllocationHandle handle = 0;
    OK(cuMemCreate(&handle, piece, &properties, 0));
    OK(cuMemMap(p + i * piece, piece, 0, handle, 0));
    OK(cuMemRelease(handle));
  }
  OK(cuMemSetAccess(p, 2 * piece, &access, 1));
  mark<<<1, 1>>>((int *)p, 2 * piece / sizeof(int) - fixed); // BUG: out-of-bounds
  OK(cudaDeviceSynchronize());
  OK(cuMemUnmap(p + piece, piece));
  mark<<<1, 1>>>((int *)(fixed ? p : p + piece + 4), 0); // BUG: use-after-free
  OK(cudaDeviceSynchronize());
}

SCENARIO(shared_between_processes) {
  int channel[2];
  cudaIpcMemHandle_t handle;
  OK(pipe(channel));
  if (pid_t child = fork()) {
    int *p = nullptr;
    REQUIRE(read(channel[0], &handle, sizeof handle) == sizeof handle);
    OK(cudaIpcOpenMemHandle((void **)&p, handle, cudaIpcMemLazyEnablePeerAccess));
    mark<<<1, 1>>>(p, fixed ? 0 : -1); // BUG: out-of-bounds
    OK(cudaDeviceSynchronize());
    OK(cudaIpcCloseMemHandle(p));
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
  } else {
    Buffer<int> exported(1 << 20);
    OK(cudaIpcGetMemHandle(&handle, exported));
    REQUIRE(write(channel[1], &handle, sizeof handle) == sizeof handle);
    sleep(60);
    _exit(0);
  }
}

__device__ int table[10];
__device__ int after_table[10];
SCENARIO(symbol_address) {
  int *p = nullptr;
  OK(cudaGetSymbolAddress((void **)&p, table));
  mark<<<1, 11 - fixed>>>(p, 0); // BUG: out-of-bounds
  Buffer<int *> holder({p});
  mark_through<<<1, 11 - fixed>>>(holder, 0); // BUG: out-of-bounds
}

// EXPECT: after the 40-byte variable 'table'
// EXPECT: Invalid __constant__ read(.*\n)*.*Invalid __shared__ write(.*\n)*.*Invalid __local__ write(.*\n)*.*the 32-byte variable 'own'
__constant__ int weights[4];
__global__ void variables(int *out, int excess) {
  __shared__ int tile[32];
  int own[8] = {};
  table[9 + excess] = 1; // BUG: out-of-bounds
  int weight = weights[3 + excess]; // BUG: out-of-bounds
  tile[31 + excess] = weight; // BUG: out-of-bounds
  own[7 + excess] = 1; // BUG: out-of-bounds
  *out = own[*out] + tile[31] * 0;
}
SCENARIO(named_variables) {
  Buffer<int> out(1);
  variables<<<1, 1>>>(out, !fixed);
  REQUIRE(out.read()[0] == 0);
}

__global__ void use_heap(int *out, bool fixed) {
  int *p = (int *)malloc(40);
  p[10 - fixed] = 1; // BUG: out-of-bounds
  free(p);
  int *q = new int[10]();
  *out = fixed ? q[0] : p[0]; // BUG: use-after-free
  if (!fixed) free(p); // BUG: double-free
  if (!fixed) free(q + 1); // BUG: invalid-free
  delete[] q;
  void *kept = malloc(24); // BUG: leak
  if (fixed) free(kept);
}
// EXPECT: LEAK SUMMARY: 1536 bytes leaked in 64 allocations
SCENARIO(device_heap) {
  Buffer<int> out(1);
  use_heap<<<2, 32>>>(out, fixed);
  size_t limit = 0;
  OK(cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize));
  REQUIRE(limit == 8 << 20);
}

__global__ void make_block(int **holder) { *holder = (int *)malloc(40); }
__global__ void free_block(int *p) { free(p); }
SCENARIO(heap_block_as_argument) {
  Buffer<int *> holder(1);
  make_block<<<1, 1>>>(holder);
  int *p = holder.read()[0];
  mark<<<1, 11 - fixed>>>(p, 0); // BUG: out-of-bounds
  free_block<<<1, 1>>>(p);
}
