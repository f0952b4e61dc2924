// One pair for each family of PTX instructions.
#include "hopper.h"
#include "scenario.h"

#include <cuda.h>

__global__ void load_if(int *out, const int *in, int n) {
  int x = -1;
  asm("{ .reg .pred p; setp.lt.s32 p, %2, %3; @p ld.global.s32 %0, [%1]; } // a library's bra" // BUG: out-of-bounds
      : "+r"(x)
      : "l"(in + threadIdx.x), "r"(threadIdx.x), "r"(n));
  out[threadIdx.x] = x;
}
SCENARIO(predicated_load) {
  Buffer<int> out(8), in({1, 2, 3, 4});
  load_if<<<1, 8>>>(out, in, 5 - fixed);
  REQUIRE(out.read() == (std::vector<int>{1, 2, 3, 4, -int(fixed), -1, -1, -1}));
}

__global__ void store_unless(int *out, const int *skips) {
  asm volatile("{ .reg .pred p; .reg .b64 a; setp.ne.s32 p, %2, 0; @p bra END;\n" // BUG: out-of-bounds
               "  mad.wide.u32 a, %1, 4, %0; { .reg .b64 a; mov.b64 a, 0; } /* st.u32 [0], 0; */ st.u32 [a], 7;\n"
               "END: }" ::"l"(out),
               "r"(threadIdx.x), "r"(skips[threadIdx.x])
               : "memory");
}
SCENARIO(branch_and_scoped_registers) {
  Buffer<int> out(2), skips({0, 1, fixed, 1});
  store_unless<<<1, 4>>>(out, skips);
  REQUIRE(out.read() == (std::vector<int>{7, 0}));
}

__global__ void swap_pair(int *p, const int *at) {
  int a = 0;
  int b = 0;
  asm volatile("ld.u32 %0, [%2]; ld.u32 %1, [%2+4];" : "=r"(a), "=r"(b) : "l"(p + *at)); // BUG: out-of-bounds
  p[0] = b, p[1] = a;
}
SCENARIO(two_accesses_in_one_statement) {
  Buffer<int> p({1, 2}), at({!fixed});
  swap_pair<<<1, 1>>>(p, at);
  REQUIRE(!fixed || p.read() == (std::vector<int>{2, 1}));
}

__global__ void other_spaces(int *out, const int *at) {
  __shared__ int tile[2];
  int own[2] = {3, 4};
  unsigned address = 0;
  int x = 0;
  asm("{ .reg .u64 t; cvta.to.shared.u64 t, %1; cvt.u32.u64 %0, t; }" : "=r"(address) : "l"(tile + *at));
  asm volatile("st.shared.u32 [%0], 5;" ::"r"(address) : "memory"); // BUG: out-of-bounds
  asm volatile("{ .reg .u64 t; cvta.to.local.u64 t, %1; ld.local.u32 %0, [t]; }" // BUG: out-of-bounds
               : "=r"(x)
               : "l"(own + *at)
               : "memory");
  asm volatile("red.global.add.u32 [%0], %1;" ::"l"(out + *at), "r"(x + tile[1]) : "memory"); // BUG: out-of-bounds
}
SCENARIO(state_spaces) {
  Buffer<int> out(2), at({2 - fixed});
  other_spaces<<<1, 1>>>(out, at);
  REQUIRE(out.read()[1] == 9 * fixed);
}

// Only the first eight lanes name a row.
__global__ void load_matrix(unsigned *out, const int *first) {
  __shared__ uint4 rows[8];
  if (threadIdx.x < 8) rows[threadIdx.x] = {threadIdx.x, 0, 0, 0};
  __syncwarp();
  unsigned x = 0;
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" // BUG: out-of-bounds
               : "=r"(x)
               : "r"(SHARED(rows + *first + threadIdx.x))
               : "memory");
  out[threadIdx.x] = x;
}
SCENARIO(matrix_load) {
  Buffer<unsigned> out(32);
  Buffer<int> first({!fixed});
  load_matrix<<<1, 32>>>(out, first);
  REQUIRE(out.read()[4] == 1U + !fixed);
}

__global__ void store_matrices(unsigned *out, const int *first) {
  __shared__ uint4 rows[16];
#pragma unroll
  for (int i = 0; i < 2; ++i)
    HOPPER("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" // BUG: out-of-bounds
           ::"r"(SHARED(&rows[*first + threadIdx.x] + 8 * i)),
           "r"(threadIdx.x) : "memory");
  __syncwarp();
  *out = rows[9].x;
}
SCENARIO(matrix_store) {
  require_hopper();
  Buffer<unsigned> out(1);
  Buffer<int> first({!fixed});
  store_matrices<<<1, 32>>>(out, first);
  REQUIRE(out.read()[0] == 4 || !fixed);
}

__global__ void start_barriers(const int *at) {
  __shared__ long barriers[2];
  HOPPER("mbarrier.init.shared.b64 [%0], 1;" ::"r"(SHARED(barriers + *at)) : "memory"); // BUG: out-of-bounds
#if __CUDA_ARCH__ >= 800
  __nvvm_mbarrier_init(barriers + *at, 1); // BUG: out-of-bounds
#endif
}
SCENARIO(barrier_objects) {
  require_hopper();
  Buffer<int> at({2 - fixed});
  start_barriers<<<1, 1>>>(at);
  OK(cudaDeviceSynchronize());
}

__global__ void copy_or_fill(int4 *out, const int4 *in, int n) {
  __shared__ int4 tile[2];
  HOPPER("cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2, %3; cp.async.wait_all;" // BUG: out-of-bounds
         ::"r"(SHARED(tile + threadIdx.x)),
         "l"(in + threadIdx.x), "r"(threadIdx.x < n ? 16 : 0), "l"(0x12F0000000000000UL) : "memory");
  out[threadIdx.x] = tile[threadIdx.x];
}
SCENARIO(copy_with_source_size) {
  require_hopper();
  Buffer<int4> out(2), in(std::vector<int4>{{1, 2, 3, 4}});
  copy_or_fill<<<1, 2>>>(out, in, 2 - fixed);
  REQUIRE(out.read()[0].w == 4);
}

__device__ void expect_bytes(long *barrier, int bytes) {
  HOPPER("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async; mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(
             SHARED(barrier)),
         "r"(bytes) : "memory");
}
__device__ void wait_for(long *barrier) {
  HOPPER("{ .reg .pred p; L: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra L; }" ::"r"(
      SHARED(barrier)) : "memory");
}

// The dropped copy must not leave the thread waiting.
__global__ void copy_in_bulk(int *out, const int *in, int bytes, int skew) {
  __shared__ alignas(16) int tile[16];
  __shared__ long barrier;
  expect_bytes(&barrier, bytes);
  HOPPER("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" // BUG: out-of-bounds
         ::"r"(SHARED(tile)),
         "l"(in), "r"(bytes), "r"(SHARED(&barrier)) : "memory");
  wait_for(&barrier);
  HOPPER("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%0], [%1], 16;" // BUG: misaligned
         "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(out + skew),
         "r"(SHARED(tile)) : "memory");
}
SCENARIO(bulk_copies) {
  require_hopper();
  Buffer<int> out(std::vector<int>(8, 1)), in({1, 2, 3, 4});
  copy_in_bulk<<<1, 1>>>(out, in, fixed ? 16 : 32, fixed ? 4 : 2);
  REQUIRE(out.read()[7] == 1 + 4 * fixed);
}

__global__ void __cluster_dims__(2, 1, 1) send_to_neighbour(int *out, const int *at) {
  __shared__ int mail[2];
  __shared__ long barrier;
  expect_bytes(&barrier, *at < 2 ? 4 : 0);
  HOPPER("barrier.cluster.arrive; barrier.cluster.wait;" :: : "memory");
  unsigned there = 0;
  HOPPER("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(there) : "r"(SHARED(mail)), "r"(blockIdx.x ^ 1));
  HOPPER("{ .reg .b32 b; mapa.shared::cluster.u32 b, %1, %2;" // BUG: out-of-bounds
         "st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0], %2, [b]; }" ::"r"(there + 4 * *at),
         "r"(SHARED(&barrier)), "r"(blockIdx.x ^ 1) : "memory");
  wait_for(&barrier);
  out[blockIdx.x] = mail[1];
  HOPPER("barrier.cluster.arrive; barrier.cluster.wait;" :: : "memory");
}
SCENARIO(store_into_cluster) {
  require_hopper();
  Buffer<int> out(2), at({2 - fixed});
  send_to_neighbour<<<2, 1>>>(out, at);
  REQUIRE(out.read()[1] == 1 || !fixed);
}

enum { COLUMNS = 32, BOX_ROWS = 4 };

static CUtensorMap map_of(int *rows, uint64_t count) {
  CUtensorMap map;
  const cuuint64_t extents[] = {COLUMNS, count}, strides[] = {COLUMNS * sizeof(int)};
  const cuuint32_t box[] = {COLUMNS, BOX_ROWS}, steps[] = {1, 1};
  REQUIRE(!cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, rows, extents, strides, box, steps,
                                  CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                                  CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  return map;
}

__global__ void store_box(const __grid_constant__ CUtensorMap map, int row) {
  __shared__ alignas(128) int box[BOX_ROWS * COLUMNS];
  box[0] = 7;
  HOPPER("fence.proxy.async; cp.async.bulk.tensor.2d.global.shared::cta.bulk_group" // BUG: out-of-bounds
         " [%0, {0, %1}], [%2];"
         "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(&map),
         "r"(row), "r"(SHARED(box)) : "memory");
}
// A map that is larger than its block is legal, as long as it is not used there.
SCENARIO(tensor_map_beyond_block) {
  require_hopper();
  Buffer<int> rows(6 * COLUMNS);
  store_box<<<1, 1>>>(map_of(rows, 1000), 3 - fixed);
  store_box<<<1, 1>>>(map_of(rows, 6), 5);
  REQUIRE(rows.read()[2 * COLUMNS] == 7 * fixed && rows.read()[5 * COLUMNS] == 7);
}

__global__ void load_box(int *out, const CUtensorMap *map) {
  __shared__ alignas(128) int box[BOX_ROWS * COLUMNS];
  __shared__ long barrier;
  expect_bytes(&barrier, sizeof box);
  HOPPER("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes" // BUG: use-after-free
         " [%0], [%1, {0, -1}], [%2];" ::"r"(SHARED(box)),
         "l"(map), "r"(SHARED(&barrier)) : "memory");
  wait_for(&barrier);
  *out = box[COLUMNS];
}
SCENARIO(tensor_map_in_memory_outlives_block) {
  require_hopper();
  auto *rows = new Buffer<int>(std::vector<int>(BOX_ROWS * COLUMNS, 7));
  Buffer<CUtensorMap> map({map_of(*rows, BOX_ROWS)});
  Buffer<int> out(1);
  if (!fixed) delete rows;
  load_box<<<1, 1>>>(out, map);
  REQUIRE(out.read()[0] == 7 || !fixed);
  if (fixed) delete rows;
}

__global__ void load_into_stage(int *out, const __grid_constant__ CUtensorMap map, int stage) {
  extern __shared__ __align__(128) int stages[];
  __shared__ long barrier;
  int *box = stages + stage * BOX_ROWS * COLUMNS;
  expect_bytes(&barrier, BOX_ROWS * COLUMNS * sizeof(int));
  HOPPER("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes" // BUG: out-of-bounds
         " [%0], [%1, {0, 0}], [%2];" ::"r"(SHARED(box)),
         "l"(&map), "r"(SHARED(&barrier)) : "memory");
  wait_for(&barrier);
  *out = box[0];
}
// EXPECT: write of size 512 bytes
SCENARIO(box_beyond_shared_memory) {
  require_hopper();
  Buffer<int> rows(std::vector<int>(BOX_ROWS * COLUMNS, 7)), out(1);
  load_into_stage<<<1, 1, 2 * BOX_ROWS * COLUMNS * sizeof(int) - 16 * !fixed>>>(out, map_of(rows, BOX_ROWS), 1);
  REQUIRE(out.read()[0] == 7 || !fixed);
}

// NOLINTBEGIN(bugprone-easily-swappable-parameters): these are LLVM's.
using SharedPointer = __attribute__((address_space(3))) void *;
using GlobalPointer = __attribute__((address_space(1))) void *;
__device__ void store_tile(SharedPointer from, const void *map, int x, int y, long hint,
                           bool has_hint) asm("llvm.nvvm.cp.async.bulk.tensor.s2g.tile.2d");
__device__ void store_bytes(GlobalPointer to, SharedPointer from, int bytes, long hint,
                            bool has_hint) asm("llvm.nvvm.cp.async.bulk.shared.cta.to.global");
using ClusterPointer = __attribute__((address_space(7))) void *;
__device__ void load_bytes(ClusterPointer to, SharedPointer barrier, GlobalPointer from, int bytes, short mask,
                           long hint, bool has_mask,
                           bool has_hint) asm("llvm.nvvm.cp.async.bulk.global.to.shared.cluster");
__device__ int load_rows(SharedPointer row) asm("llvm.nvvm.ldmatrix.sync.aligned.m8n8.x1.b16.p3");
// NOLINTEND(bugprone-easily-swappable-parameters)

// NOLINTNEXTLINE(misc-unused-parameters): the linter reads only the host's side.
__global__ void store_by_intrinsics(int *out, const __grid_constant__ CUtensorMap map, const int *at) {
  __shared__ alignas(128) int box[(BOX_ROWS + 1) * COLUMNS];
  box[COLUMNS] = 7;
  HOPPER("fence.proxy.async;" :: : "memory");
#if __CUDA_ARCH__ >= 900
  store_tile((SharedPointer)(box + *at * COLUMNS), &map, 0, 0, 0, false); // BUG: out-of-bounds
  store_bytes((GlobalPointer)out, (SharedPointer)(box + COLUMNS), 16 * *at, 0, false); // BUG: out-of-bounds
#endif
  HOPPER("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" :: : "memory");
}
SCENARIO(bulk_intrinsics) {
  require_hopper();
  Buffer<int> rows(BOX_ROWS * COLUMNS), out(4), at({2 - fixed});
  store_by_intrinsics<<<1, 1>>>(out, map_of(rows, BOX_ROWS), at);
  REQUIRE(rows.read()[0] == 7 * fixed && out.read()[0] == 7 * fixed);
}

// NOLINTNEXTLINE(misc-unused-parameters)
__global__ void load_by_intrinsics(int *out, const int4 *in, const int *at) {
  __shared__ int4 rows[8];
  __shared__ long barrier;
  if (!threadIdx.x) expect_bytes(&barrier, sizeof rows);
  __syncwarp();
#if __CUDA_ARCH__ >= 900
  if (!threadIdx.x)
    load_bytes((ClusterPointer)(void *)(rows + *at), (SharedPointer)&barrier, (GlobalPointer)in, // BUG: out-of-bounds
               sizeof rows, 0, 0, false, false);
  if (!*at) wait_for(&barrier);
  out[threadIdx.x] = load_rows((SharedPointer)(rows + *at + threadIdx.x)); // BUG: out-of-bounds
#endif
}
SCENARIO(load_intrinsics) {
  require_hopper();
  Buffer<int4> in(std::vector<int4>(8, {1, 2, 3, 4}));
  Buffer<int> out(32), at({!fixed});
  load_by_intrinsics<<<1, 32>>>(out, in, at);
  REQUIRE(out.read()[31] == 4 || !fixed);
}

// Only memory that several GPUs share may take the store, so the correct variant turns it off.
__global__ void store_to_all(int *p, int i) {
  HOPPER("{ .reg .pred q; setp.ne.s32 q, %1, 0; @q multimem.st.relaxed.sys.u32 [%0], %1; }" // BUG: out-of-bounds
         ::"l"(p + 4),
         "r"(i) : "memory");
}
SCENARIO(multimem_store) {
  require_hopper();
  Buffer<int> p(4);
  store_to_all<<<1, 1>>>(p, !fixed);
  OK(cudaDeviceSynchronize());
}

static cudaTextureObject_t texture_of(int *texels, size_t count) {
  cudaResourceDesc resource = {.resType = cudaResourceTypeLinear};
  resource.res.linear = {texels, cudaCreateChannelDesc<int>(), count * sizeof(int)};
  const cudaTextureDesc sampling = {};
  cudaTextureObject_t texture = 0;
  OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  return texture;
}

__global__ void fetch(int *out, cudaTextureObject_t texture, int i) {
  *out = tex1Dfetch<int>(texture, i); // BUG: out-of-bounds
}
// The second texture gets the handle of the first, and a fetch beyond its own size is legal.
SCENARIO(texture_beyond_block) {
  Buffer<int> out(1), texels({1, 2}), more({1, 2, 3});
  cudaTextureObject_t texture = texture_of(texels, 8);
  fetch<<<1, 1>>>(out, texture, 2 - fixed);
  OK(cudaDeviceSynchronize());
  OK(cudaDestroyTextureObject(texture));
  texture = texture_of(more, 3);
  fetch<<<1, 1>>>(out, texture, 5);
  REQUIRE(out.read()[0] == 0);
  OK(cudaDestroyTextureObject(texture));
}

__global__ void paint(cudaSurfaceObject_t surface) {
  surf2Dwrite(7, surface, sizeof(int), 1); // BUG: use-after-free
}
__global__ void sample(int *out, cudaTextureObject_t texture) {
  *out = tex2D<int>(texture, 1, 1); // BUG: use-after-free
}
// EXPECT: 64-byte array that was freed
// EXPECT: Freed at
SCENARIO(surface_and_texture_outlive_array) {
  Buffer<int> out(1);
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  cudaResourceDesc resource = {.resType = cudaResourceTypeArray};
  OK(cudaMallocArray(&resource.res.array.array, &format, 4, 4, cudaArraySurfaceLoadStore));
  const cudaTextureDesc sampling = {};
  cudaTextureObject_t texture = 0;
  cudaSurfaceObject_t surface = 0;
  OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  OK(cudaCreateSurfaceObject(&surface, &resource));
  if (!fixed) OK(cudaFreeArray(resource.res.array.array));
  paint<<<1, 1>>>(surface);
  sample<<<1, 1>>>(out, texture);
  REQUIRE(out.read()[0] == 7 * fixed);
  if (fixed) OK(cudaFreeArray(resource.res.array.array));
}
