// Unusual but legal code stays silent, and gives the same results.
#include "scenario.h"

#include <cublas_v2.h>
#include <numeric>

static std::vector<int> counting(int n) {
  std::vector<int> values(n);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

__global__ void sum_backward(const int *end, const int *const *stored_end, const int *which, int n, int *out) {
  for (int i = 1; i <= n; ++i) *out += end[-i] + (*stored_end)[-i] + end[*which - i];
}
SCENARIO(end_pointers) {
  Buffer<int> first(counting(128)), second(128), which(1), out(1);
  Buffer<int *> stored({first + 128});
  sum_backward<<<1, 1>>>(first + 128, stored, which, 128, out);
  REQUIRE(out.read()[0] == 3 * 127 * 64);
}

__global__ void sum_from(const int *p, const int *const *stored, const int *first, int n, int *out) {
  for (int i = 0; i < n; ++i) *out += p[*first + i] + (*stored)[*first + i];
}
SCENARIO(displaced_pointers) {
  for (int shift : {1, 60, -64, 1 << 28}) {
    Buffer<int> before(128), p(counting(128)), first({shift}), out(1);
    Buffer<int *> stored({p - shift});
    sum_from<<<1, 1>>>(p - shift, stored, first, 128, out);
    mark<<<1, 128>>>(p - shift, shift);
    REQUIRE(out.read()[0] == 2 * 127 * 64 && p.read()[127] == 7);
  }
}

__global__ void ping_pong(int *a, int *b, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    b[threadIdx.x] = a[threadIdx.x] + 1;
    int *kept = a;
    a = b;
    b = kept;
  }
}
SCENARIO(swapped_buffers) {
  Buffer<int> a(32), b(32);
  ping_pong<<<1, 32>>>(a, b, 5);
  REQUIRE(b.read()[31] == 5);
}

__global__ void rebuild(int *a, uintptr_t distance, uintptr_t tagged) {
  extern __shared__ char bytes[];
  *(int *)((uintptr_t)a + distance) = 1;
  ((int *)(tagged & ~uintptr_t(3)))[1] = 2;
  auto *aligned = (double *)(((uintptr_t)bytes + 1 + 7) & ~uintptr_t(7));
  *aligned = 3;
  *a = int(*aligned);
}
SCENARIO(pointers_from_integers) {
  Buffer<int> a(1), b(2);
  rebuild<<<1, 1, 16>>>(a, (uintptr_t)b.data - (uintptr_t)a.data, (uintptr_t)b.data | 1);
  REQUIRE(a.read()[0] == 3 && b.read() == std::vector<int>({1, 2}));
}

struct __attribute__((packed)) Packed {
  char tag;
  int value;
  double weight;
};
__global__ void unpack(Packed *records, int *out) {
  int copied = 0;
  records[1].value = 5;
  records[1].weight = 2;
  memcpy(&copied, (char *)records + sizeof(Packed) + 1, sizeof copied);
  Packed whole = records[1];
  *out = copied + whole.value + int(whole.weight);
}
SCENARIO(packed_structs) {
  Buffer<Packed> records(2);
  Buffer<int> out(1);
  unpack<<<1, 1>>>(records, out);
  REQUIRE(out.read()[0] == 12);
}

struct Message {
  int header[2];
  int matrix[2][2];
  int body[1];
};
__global__ void walk(Message *message, int n) {
  int *flat = &message->matrix[0][0];
  for (int i = 0; i < 4; ++i) flat[i] = 1;
  for (int i = 0; i < n; ++i) message->body[i] = 2;
  ((Message *)((char *)message->matrix - offsetof(Message, matrix)))->header[1] = 3;
}
SCENARIO(trailing_arrays_and_flat_matrices) {
  Buffer<int> memory(16);
  walk<<<1, 1>>>((Message *)memory.data, 10);
  REQUIRE(memory.read()[1] == 3 && memory.read()[15] == 2);
}

__global__ void optional(int *out, const int *unused, const int *stale, const int *wanted) {
  *out = (unused ? *unused : 1) + (*wanted ? stale[*wanted] + *stale : 1);
}
SCENARIO(unused_arguments) {
  Buffer<int> out(1), wanted(1);
  int *stale = Buffer<int>(4).data;
  int on_host = 0;
  for (int *unusable : {stale, &on_host, (int *)nullptr}) optional<<<1, 1>>>(out, nullptr, unusable, wanted);
  REQUIRE(out.read()[0] == 2);
}

__device__ int in_global[4];
__constant__ int in_constant[4] = {1, 1, 1, 1};
__device__ int sum_of(const int *p, int n) { return n ? p[n - 1] + sum_of(p, n - 1) : 0; }
__device__ int (*summer)(const int *, int) = sum_of;
__global__ void every_space(int *out, const __grid_constant__ int4 given) {
  __shared__ int in_shared[4];
  int in_local[4];
  for (int i = 0; i < 4; ++i) in_global[i] = in_shared[i] = in_local[i] = 1;
  const int *places[] = {in_global, in_constant, in_shared, in_local, &given.x};
  for (int i = 0; i < 5; ++i) out[0] += sum_of(places[i], 4) + summer(places[i], 4) + places[i + out[1]][3];
}
SCENARIO(generic_pointers) {
  Buffer<int> out(2);
  every_space<<<1, 1>>>(out, {1, 1, 1, 1});
  REQUIRE(out.read()[0] == 45);
}

SCENARIO(library_calls) {
  Buffer<float> a(std::vector<float>(64 * 64, 1)), c(64 * 64);
  cublasHandle_t handle = nullptr;
  const float one = 1;
  OK(cublasCreate(&handle)); // Never destroyed: its blocks are not the program's leaks.
  OK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 64, 64, 64, &one, a, 64, a, 64, &one, c, 64));
  REQUIRE(c.read()[4095] == 64);
}

__global__ void wait_a_while() {
  for (long long start = clock64(); clock64() - start < 100000000;) {
  }
}
SCENARIO(answers_are_not_errors) {
  wait_a_while<<<1, 1>>>();
  REQUIRE(cudaStreamQuery(nullptr) == cudaErrorNotReady);
}

SCENARIO(freed_by_static_destructor) {
  static Buffer<int> kept(4);
  mark<<<1, 4>>>(kept, 0);
}

SCENARIO(freed_through_pointer) {
  int *p = nullptr;
  cudaError_t (*volatile release)(void *) = cudaFree;
  OK(cudaMalloc(&p, 16));
  OK(release(p));
}

// ALONE
SCENARIO(held_blocks_give_way) {
  size_t available = 0;
  size_t total = 0;
  OK(cudaMemGetInfo(&available, &total));
  for (int round = 0; round < 3; ++round) Buffer<char> most(available / 10 * 6 + round);
  OK(cudaGetLastError());
}

SCENARIO(pool_addresses_are_reused) {
  Buffer<int *> holder(1);
  wait_a_while<<<1, 1>>>();
  for (int round = 0; round < 3000; ++round) {
    int *p = nullptr;
    int count = 1 + round * 37 % 900;
    OK(cudaMallocAsync(&p, count * sizeof(int), nullptr));
    OK(cudaMemcpyAsync(holder, &p, sizeof p, cudaMemcpyHostToDevice));
    mark_through<<<1, count>>>(holder, 0);
    OK(cudaFreeAsync(p, nullptr));
  }
  OK(cudaDeviceSynchronize());
}

SCENARIO(default_stream_orders_free) {
  cudaStream_t first = nullptr;
  int *p = nullptr;
  OK(cudaStreamCreate(&first));
  OK(cudaMallocAsync(&p, 4, first));
  mark<<<1, 1, 0, first>>>(p, 0);
  OK(cudaFreeAsync(p, nullptr));
}

__global__ void churn_heap(int *failures) {
  for (int round = 0; round < 20; ++round) {
    int count = 1 + (threadIdx.x * 7 + round * 13) % 60;
    int *p = new int[count];
    if (!p) atomicAdd(failures, 1);
    for (int i = 0; p && i < count; ++i) p[i] = i;
    delete[] p;
  }
}
SCENARIO(busy_device_heap) {
  Buffer<int> failures(1);
  churn_heap<<<32, 128>>>(failures);
  REQUIRE(failures.read()[0] == 0);
}

__device__ __noinline__ int count_down(int *p, int n) { return n ? count_down(p, n - 1) * 3 % 7 + ++p[n] : 0; }
__global__ void recurse(int *p, int n) { *p = count_down(p, n); }
SCENARIO(recursion_near_stack_limit) {
  Buffer<int> p(100);
  size_t limit = 0;
  OK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  recurse<<<1, 1>>>(p, 99);
  OK(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
  REQUIRE(p.read()[99] == 1 && limit == 4096);
}
