// Code as it is written for nvcc, which Clang alone refuses or compiles wrongly.
#include "scenario.h"

#include <cooperative_groups.h>
#include <cuda/barrier>

__managed__ int counter = 5;
static __device__ __managed__ float samples[4];
template <class T> __managed__ T typed;
__global__ void use_managed(int i) {
  atomicAdd(&counter, 1);
  typed<short> = 3;
  samples[i] = 2; // BUG: out-of-bounds
}
SCENARIO(managed_variables) {
  REQUIRE(counter == 5);
  counter += 10;
  use_managed<<<1, 4>>>(4 - fixed);
  OK(cudaDeviceSynchronize());
  void *addresses[] = {&counter, &samples[3]};
  REQUIRE(*(int *)addresses[0] == 19 && typed<short> == 3 && *(float *)addresses[1] == 2 * fixed);
  mark<<<1, 1>>>(&counter, 0);
  OK(cudaDeviceSynchronize());
  REQUIRE(counter == 7);
}

template <class T> __global__ void copy_with_hints(const T *from, T *to, int i) {
  __stcs(to + i, __ldca(from)); // BUG: out-of-bounds
  __stcg(to + 1, __ldlu(from));
  __stwb(to + 2, __ldcs(from));
}
SCENARIO(cache_hints) {
  Buffer<signed char> bytes({-3, 0, 0, 0});
  Buffer<float4> vectors({{1, 2, 3, 4}, {}, {}, {}});
  copy_with_hints<signed char><<<1, 1>>>(bytes, bytes, 3);
  copy_with_hints<float4><<<1, 1>>>(vectors, vectors, 4 - fixed);
  REQUIRE(bytes.read()[1] == -3 && bytes.read()[3] == -3 && vectors.read()[2].w == 4);
}

__global__ void use_atomics(int *p, ulonglong2 *wide, int i) {
  __nv_atomic_fetch_add(p + i, 2, __NV_ATOMIC_ACQ_REL, __NV_THREAD_SCOPE_DEVICE); // BUG: out-of-bounds
  __nv_atomic_max(p + 1, (int)threadIdx.x, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_SYSTEM);
  int expected = 0;
  if (__nv_atomic_compare_exchange_n(p + 2, &expected, 1, false, __NV_ATOMIC_SEQ_CST, __NV_ATOMIC_RELAXED))
    p[0] = atomicCAS(wide, {1, 2}, {3, 4}).y + atomicExch(wide, {5, 6}).y + __nv_atomic_load_n(p + 2, 0);
}
SCENARIO(atomic_builtins) {
  Buffer<int> p(4);
  Buffer<ulonglong2> wide({{1, 2}});
  use_atomics<<<1, 32>>>(p, wide, 4 - fixed);
  REQUIRE((p.read() == std::vector<int>{7, 31, 1, 64 * fixed}) && wide.read()[0].x == 5);
}

template <int Size> __global__ void __cluster_dims__(Size, 1, 1) __maxnreg__(40) pass_round_cluster(int *p) {
  __shared__ int own;
  auto cluster = cooperative_groups::this_cluster();
  own = blockIdx.x;
  cluster.sync();
  p[blockIdx.x] = *cluster.map_shared_rank(&own, (cluster.block_rank() + 1) % cluster.num_blocks());
  cluster.sync();
}
SCENARIO(cluster_dimensions) {
  Buffer<int> p(4);
  pass_round_cluster<2><<<4, 1>>>(p);
  REQUIRE((p.read() == std::vector<int>{1, 0, 3, 2}));
}

template <class T> struct Zeroed {
  T value;
  __device__ Zeroed() : value() {}
};
template <class T> __global__ void use_constructed_shared(T *p, int i) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ Zeroed<T> slots[32];
  if (!threadIdx.x) init(&barrier, blockDim.x);
  __syncthreads();
  slots[threadIdx.x].value = threadIdx.x;
  barrier.arrive_and_wait();
  *p = slots[i].value; // BUG: out-of-bounds
}
SCENARIO(shared_with_constructor) {
  Buffer<double> p(1);
  use_constructed_shared<double><<<1, 32>>>(p, 32 - fixed);
  REQUIRE(p.read()[0] == 31 * fixed);
}

struct Shape {
  __device__ virtual int corners() const = 0;
};
struct Square : Shape {
  __device__ int corners() const override { return 4; }
};
__global__ void use_the_rest(int *p) {
  register unsigned lane = 0;
  asm("mov.u32 %0, %laneid;" : "=r"(lane));
  const Square *square = new Square;
  p[lane] = static_cast<const Shape *>(square)->corners() + isnan(nanf("")) + lane;
  delete square;
  assert(p[lane]);
}
SCENARIO(spellings_and_host_arithmetic) {
  Buffer<int> p(2);
  // clang-format off
  use_the_rest << <1, max(1, 2U) >> > (p);
  // clang-format on
  REQUIRE((p.read() == std::vector<int>{5, 6}));
  REQUIRE(min(-1, 1U) == 1 && max(NAN, 2.0) == 2 && isfinite(1.0F) && rsqrtf(4) == 0.5F && cospi(3.0) == -1);
  REQUIRE(time(nullptr) > 0);
}

#if CUDA_VERSION < 12080
#define __tanhf tanhf
#endif
constexpr int TABLE_LENGTH = 20000; // More than constant memory holds.
__device__ const float large_table[TABLE_LENGTH] = {0, 20};
__global__ void use_large_table(float *p, int i) {
  const float square = large_table[i] * large_table[i]; // BUG: out-of-bounds
  *p = square + roundf(__tanhf(large_table[threadIdx.x + 1])) + float(__isGridConstant(p));
}
SCENARIO(table_beyond_constant_memory) {
  Buffer<float> p(1);
  use_large_table<<<1, 1>>>(p, TABLE_LENGTH - fixed);
  REQUIRE(p.read()[0] == 1);
}
