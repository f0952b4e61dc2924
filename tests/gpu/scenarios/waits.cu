// A call that does not wait for kernels in an unchecked program does not wait in a checked one.
#include "scenario.h"

#include <atomic>
#include <gpubounds.h>
#include <thread>

struct Mailbox {
  int *job;
  int has_started, has_given_up;
};

__global__ void serve(volatile Mailbox *mailbox) {
  mailbox->has_started = true;
  int *job = nullptr;
  for (long long start = clock64(); !(job = mailbox->job);)
    if (clock64() - start > 20000000000) {
      mailbox->has_given_up = true;
      return;
    }
  job[threadIdx.x] = 42;
}

static cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

// CUDA does not start a kernel that it has to load before the running ones have ended.
template <class Kernel> static void load(Kernel kernel) {
  cudaFuncAttributes attributes;
  OK(cudaFuncGetAttributes(&attributes, kernel));
}

// A kernel that runs until the host hands it a block.
class Resident {
public:
  Resident() {
    load(mark_through);
    OK(cudaMallocHost((void **)&mailbox, sizeof(Mailbox)));
    mailbox->job = nullptr;
    mailbox->has_started = mailbox->has_given_up = false;
  }
  Resident(const Resident &) = delete;
  ~Resident() { cudaFreeHost((void *)mailbox); }

  void start() const {
    serve<<<1, 32, 0, stream>>>(mailbox);
    while (!mailbox->has_started) {
    }
  }

  void hand_over(int *job) const {
    int last = 0;
    mailbox->job = job;
    OK(cudaDeviceSynchronize());
    OK(cudaMemcpy(&last, job + 31, sizeof last, cudaMemcpyDeviceToHost));
    REQUIRE(!mailbox->has_given_up && last == 42);
  }

  cudaStream_t stream = new_stream();
  volatile Mailbox *mailbox = nullptr;
};

SCENARIO(allocations_and_queries) {
  Resident resident;
  size_t bytes = 0;
  for (size_t count : {32, 1 << 20, 1 << 28}) Buffer<int> scratch(count);
  resident.start();
  int *job = nullptr;
  cudaPitchedPtr volume;
  OK(cudaMemGetInfo(&bytes, &bytes));
  OK(cudaMalloc3D(&volume, {4096, 64, 64}));
  OK(cudaMalloc(&job, 32 * sizeof(int)));
  resident.hand_over(job);
  OK(cudaFree(volume.ptr));
  OK(cudaFree(job));
}

SCENARIO(pool_frees_behind_the_kernel) {
  Resident resident;
  Buffer<int *> holder(1);
  cudaStream_t other = new_stream();
  std::vector<int *> blocks(40);
  for (int *&block : blocks) OK(cudaMallocAsync(&block, 16 << 20, resident.stream));
  resident.start();
  for (int *block : blocks) OK(cudaFreeAsync(block, resident.stream));
  int *job = nullptr;
  for (int round = 0; round < 2500; ++round) {
    if (job) OK(cudaFreeAsync(job, other));
    OK(cudaMallocAsync(&job, (32 + round * 37 % 900) * sizeof(int), other));
    OK(cudaMemcpyAsync(holder, &job, sizeof job, cudaMemcpyHostToDevice, other));
    mark_through<<<1, 32, 0, other>>>(holder, 0);
  }
  OK(cudaStreamSynchronize(other));
  resident.hand_over(job);
  OK(cudaFree(job));
}

SCENARIO(slices_change_beside_the_kernel) {
  Resident resident;
  Buffer<int> pool(1024);
  Buffer<int *> holder({pool.data});
  cudaStream_t other = new_stream();
  resident.start();
  for (int count : {32, 64, 48}) {
    gpubounds_slice_allocated(pool.data, count * sizeof(int));
    mark_through<<<1, count, 0, other>>>(holder, 0);
    gpubounds_slice_freed(pool.data);
  }
  OK(cudaStreamSynchronize(other));
  gpubounds_slice_allocated(pool.data, 32 * sizeof(int));
  resident.hand_over(pool);
}

// The runtime's own copies then share a hardware queue with work that cannot start.
SCENARIO(every_queue_is_blocked) {
  Resident resident;
  Buffer<int> word(1);
  Buffer<int *> holder({word.data});
  cudaEvent_t behind = nullptr;
  std::vector<cudaStream_t> streams(40);
  for (cudaStream_t &stream : streams) stream = new_stream();
  OK(cudaEventCreate(&behind));
  resident.start();
  OK(cudaEventRecord(behind, resident.stream));
  for (cudaStream_t stream : streams) {
    OK(cudaStreamWaitEvent(stream, behind));
    mark<<<1, 1, 0, stream>>>(word, 0);
  }
  int *job = nullptr;
  OK(cudaMalloc(&job, 32 * sizeof(int)));
  mark_through<<<1, 1, 0, streams[0]>>>(holder, 0);
  resident.hand_over(job);
  OK(cudaFree(job));
}

__device__ __noinline__ int depth(const int *next, int i) { return i < 0 ? 0 : depth(next, next[i]) * 2 + 1; }
__global__ void recurse(const int *next, int *out) { *out = depth(next, 0); }
SCENARIO(recursion_starts_beside_the_kernel) {
  Resident resident;
  Buffer<int> next({1, 2, -1}), out(32);
  load(recurse);
  cudaStream_t other = new_stream();
  resident.start();
  recurse<<<1, 1, 0, other>>>(next, out);
  OK(cudaStreamSynchronize(other));
  resident.hand_over(out);
}

SCENARIO(frees_beside_a_capture) {
  Buffer<int> out(1);
  cudaStream_t stream = new_stream();
  std::atomic<bool> is_done(false);
  std::thread other([&] {
    for (void *p = nullptr; !is_done; OK(cudaFree(p))) OK(cudaMalloc(&p, 4096));
  });
  for (int i = 0; i < 2000; ++i) {
    cudaGraph_t graph = nullptr;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    mark<<<1, 1, 0, stream>>>(out, 0);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphDestroy(graph));
  }
  is_done = true;
  other.join();
}

// The stencil stays inside only where `active` says so, which no proof at launch can know.
__global__ void relax(const float *a, float *b, const char *active, int n, int width, unsigned *arrived) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    if (active[i]) b[i] = a[i - 1] + a[i + 1] + a[i - width] + a[i + width];
  __syncthreads();
  if (!threadIdx.x) {
    atomicAdd(arrived, 1);
    while (*(volatile unsigned *)arrived < gridDim.x) {
    }
  }
}
SCENARIO(grid_sized_by_occupancy) {
  const int n = 1 << 18;
  Buffer<float> a(n), b(n);
  Buffer<char> active(n);
  Buffer<unsigned> arrived(1);
  int blocks = 0;
  int processors = 0;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, relax, 256, 0));
  OK(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
  relax<<<blocks * processors, 256>>>(a, b, active, n, 512, arrived);
  REQUIRE(arrived.read()[0] == unsigned(blocks * processors));
}
