// Faults are found through every way of writing device code.
#include "scenario.h"

#define _CG_CLUSTER_INTRINSICS_AVAILABLE // The header only expects them of nvcc.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>
#include <gpubounds.h>
#include <mma.h>

namespace cg = cooperative_groups;

struct Span {
  int *data;
  __device__ __noinline__ int &operator[](long i) const { return data[i]; }
};
__global__ void through_reference(Span span, long i) { span[i] = 1; } // BUG: out-of-bounds
SCENARIO(reference_keeps_root) {
  Buffer<int> first(128), second(128);
  through_reference<<<1, 1>>>({first}, fixed ? 0 : second.data - first.data);
}

__device__ int sum_down(const int *p, int n) {
  if (n == 0) return 0;
  return p[n - 1] + sum_down(p, n - 1); // BUG: out-of-bounds
}
__global__ void recurse_over_local(int *out, int n) {
  int ones[4] = {1, 1, 1, 1};
  *out = sum_down(ones, n);
}
SCENARIO(recursion) {
  Buffer<int> out(1);
  recurse_over_local<<<1, 1>>>(out, 5 - fixed);
  REQUIRE(out.read()[0] == 4);
}

struct Writer {
  __device__ virtual void write(int *p, int i) const { p[0] = i; }
};
struct FarWriter : Writer {
  __device__ void write(int *p, int i) const override { p[i] = 1; } // BUG: out-of-bounds
};
__global__ void call_virtual(int *p, int i) {
  Writer near;
  FarWriter far;
  const Writer *writer = i % 7 ? &far : &near;
  writer->write(p, i);
}
SCENARIO(virtual_call) {
  Buffer<int> p(4);
  call_virtual<<<1, 1>>>(p, 4 - fixed);
  REQUIRE(p.read()[3] == fixed);
}

template <class Body> __global__ void for_each(Body body) { body(threadIdx.x); }
SCENARIO(lambda) {
  Buffer<int> buffer(4);
  int *p = buffer;
  for_each<<<1, 5 - fixed>>>([=] __device__(int i) { p[i] = i; }); // BUG: out-of-bounds
}

__global__ void through_stored_pointer(int *out, int i) {
  __shared__ int first[4], second[4];
  __shared__ int *rows[2];
  rows[0] = first;
  rows[1] = second;
  rows[*out][i] = 1; // BUG: out-of-bounds
}
SCENARIO(shared_through_memory) {
  Buffer<int> out(1);
  through_stored_pointer<<<1, 1>>>(out, 4 - fixed);
}

__global__ void with_intrinsics(const float *p, float *out, int i) {
  *out = __ldg(p + i); // BUG: out-of-bounds
  *out += __ldcs(p + i); // BUG: out-of-bounds
  __stwt(out + i, 1.0F); // BUG: out-of-bounds
}
SCENARIO(cache_hints) {
  Buffer<float> p({1, 1}), out(2);
  with_intrinsics<<<1, 1>>>(p, out, 2 - fixed);
  REQUIRE(out.read()[0] == 2 * fixed);
}

__global__ void with_ptx(int *p, int i) {
  __shared__ int tile[4];
  int x = 0;
  int y = 0;
  asm volatile("ld.global.v2.u32 {%0, %1}, [%2 + 8];" : "=r"(x), "=r"(y) : "l"(p + 2 * i)); // BUG: out-of-bounds
  unsigned shared = __cvta_generic_to_shared(tile) + 16 * i;
  asm volatile("st.shared.u32 [%0], %1;" ::"r"(shared), "r"(x + y) : "memory"); // BUG: out-of-bounds
  *p = i ? -1 : tile[0];
}
SCENARIO(inline_ptx) {
  Buffer<int> p({1, 2, 3, 4});
  with_ptx<<<1, 1>>>(p, !fixed);
  REQUIRE(p.read()[0] == (fixed ? 7 : -1));
}

__global__ void stage(const int4 *in, int4 *out, int from, int to) {
  __shared__ int4 tile[2];
  __pipeline_memcpy_async(&tile[0], in + from, sizeof *in); // BUG: out-of-bounds
  __pipeline_memcpy_async(&tile[to], in, sizeof *in); // BUG: out-of-bounds
  __pipeline_commit();
  __pipeline_wait_prior(0);
  *out = tile[0];
}
SCENARIO(async_copy) {
  Buffer<int4> in({{1, 2, 3, 4}, {5, 6, 7, 8}}), out(1);
  stage<<<1, 1>>>(in, out, 2 - fixed, 2 - fixed);
  REQUIRE(!fixed || out.read()[0].x == 5);
}

__global__ void copy_tile(const float *in, float *out, unsigned stride) {
  using namespace nvcuda::wmma;
  fragment<accumulator, 16, 16, 16, float> tile;
  load_matrix_sync(tile, in, stride, mem_row_major); // BUG: out-of-bounds
  store_matrix_sync(out, tile, 16, mem_row_major);
}
SCENARIO(tensor_core_tile) {
  Buffer<float> in(std::vector<float>(256, 1)), out(256);
  copy_tile<<<1, 32>>>(in, out, fixed ? 16 : 32);
  REQUIRE(out.read()[255] == fixed);
}

__global__ void write_to_neighbour(int *out, int i) {
  __shared__ int tile[4];
  cg::cluster_group cluster = cg::this_cluster();
  tile[3] = 0;
  cluster.sync();
  cluster.map_shared_rank(tile, cluster.block_rank() ^ 1)[i] = 5; // BUG: out-of-bounds
  cluster.sync();
  out[blockIdx.x] = tile[3];
}
SCENARIO(cluster_shared_memory) {
  Buffer<int> out(2);
  cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {2, 1, 1};
  cudaLaunchConfig_t config = {2, 1, 0, nullptr, &cluster, 1};
  OK(cudaLaunchKernelEx(&config, write_to_neighbour, out.data, 4 - fixed));
  REQUIRE(out.read()[1] == 5 * fixed);
}

__global__ void across_grid(int *p, int shift) {
  cg::grid_group grid = cg::this_grid();
  p[grid.thread_rank()] = 1;
  grid.sync();
  if (grid.thread_rank() == 0) p[0] = p[grid.size() - 1 + shift] + 1; // BUG: out-of-bounds
}
SCENARIO(cooperative_grid) {
  int per_processor = 0;
  int processors = 0;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_processor, across_grid, 256, 0));
  OK(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
  Buffer<int> p(256UL * per_processor * processors);
  int shift = !fixed;
  void *arguments[] = {&p.data, &shift};
  OK(cudaLaunchCooperativeKernel((void *)across_grid, per_processor * processors, 256, arguments));
  REQUIRE(p.read()[0] == 1 + fixed);
}

__device__ GPUBOUNDS_UNCHECKED int peek(const int *p, int i) { return p[i]; }
__global__ void peek_then_read(const int *p, int *out, int i) {
  *out = peek(p, 4);
  *out = p[i]; // BUG: out-of-bounds
}
SCENARIO(exempt_function) {
  Buffer<int> p(4), out(1);
  peek_then_read<<<1, 1>>>(p, out, 4 - fixed);
}
