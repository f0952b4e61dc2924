// The shared operands of wgmma, and the swizzles and rings of stages around them.
#include "hopper.h"
#include "scenario.h"

#include <cstdint>

enum { NO_SWIZZLE, SWIZZLE_128, SWIZZLE_64, SWIZZLE_32 };
enum { ONES = 0x3c003c00, WARPGROUP = 128 };

__device__ uint64_t describe(const void *start, uint64_t leading, uint64_t stride, uint64_t swizzle) {
  return (SHARED(start) & 0x3ffff) >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | swizzle << 62;
}

__device__ void fill(unsigned *words, int bytes) {
  for (int i = int(threadIdx.x); i < bytes / 4; i += WARPGROUP) words[i] = ONES;
  HOPPER("fence.proxy.async;" :: : "memory");
  __syncthreads();
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define MULTIPLY(d, a, b, transposes)                                                                                  \
  asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5," \
               " 1, 1, 1, %6, 0; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"                    \
               : "+f"((d)[0]), "+f"((d)[1]), "+f"((d)[2]), "+f"((d)[3])                                                \
               : "l"(a), "l"(b), "n"(transposes)                                                                       \
               : "memory")
#else
#define MULTIPLY(d, a, b, transposes)
#endif

// A stage has 64 rows of 128 bytes, which four products go through.
__global__ void multiply_stages(float *out, int bytes, int steps) {
  enum { STAGES = 3, STAGE_BYTES = 64 * 128 };
  extern __shared__ __align__(1024) unsigned tiles[];
  fill(tiles, bytes);
  const uint64_t first = describe(tiles, 16, 1024, SWIZZLE_128);
  float d[4] = {};
  for (int step = 0, stage = 0; step < steps; ++step) {
    for (int k = 0; k < 4; ++k)
      MULTIPLY(d, first + (stage * STAGE_BYTES + k * 32) / 16, first, 0); // BUG: out-of-bounds
    if (++stage == STAGES) stage = 0;
  }
  out[threadIdx.x] = d[0];
}
SCENARIO(ring_of_swizzled_stages) {
  require_hopper();
  Buffer<float> out(WARPGROUP);
  const int bytes = 3 * 64 * 128 - 16 * !fixed;
  multiply_stages<<<1, WARPGROUP, bytes>>>(out, bytes, 5);
  REQUIRE(out.read()[127] == 5 * 64 || !fixed);
}

// A takes 2048 bytes in each layout. Its start and its strides are only known on the device.
__global__ void multiply_layouts(float *out, const int *layout) {
  __shared__ alignas(1024) unsigned a[512], b[64];
  fill(a, sizeof a);
  fill(b, sizeof b);
  const uint64_t b_descriptor = describe(b, 128, 0, NO_SWIZZLE);
  const uint64_t a_descriptor = describe((char *)a + layout[0], layout[1], layout[2], layout[3]);
  float d[4] = {};
  if (layout[4]) // NOLINT(bugprone-branch-clone): the linter does not compare assembly.
    MULTIPLY(d, a_descriptor, b_descriptor, 1); // BUG: out-of-bounds
  else
    MULTIPLY(d, a_descriptor, b_descriptor, 0); // BUG: out-of-bounds
  out[threadIdx.x] = d[3];
}
SCENARIO(canonical_layouts) {
  require_hopper();
  const int layouts[][4] = {
      {128, 256, NO_SWIZZLE, false}, {1024, 128, NO_SWIZZLE, false}, {0, 256, SWIZZLE_32, false},
      {1024, 128, NO_SWIZZLE, true}, {128, 256, NO_SWIZZLE, true},   {256, 1024, SWIZZLE_32, true},
      {512, 256, SWIZZLE_32, true},  {512, 1024, SWIZZLE_64, true},  {0, 1024, SWIZZLE_128, true}};
  for (const auto &each : layouts) {
    Buffer<float> out(WARPGROUP);
    Buffer<int> layout({16 * !fixed, each[0], each[1], each[2], each[3]});
    multiply_layouts<<<1, WARPGROUP>>>(out, layout);
    REQUIRE(out.read() == std::vector<float>(WARPGROUP, 16) || !fixed);
  }
}

// As in CuTe, a step's sign depends on the thread, so that it stays within the thread's own swizzled row.
__global__ void walk_swizzled_rows(int *out) {
  extern __shared__ int rows[];
  const int start = int(threadIdx.x * 8 ^ threadIdx.x % 8);
  for (int i = 0; i < 2; ++i) rows[start + i * (start & 4 ? -4 : 4)] = i + 1; // BUG: out-of-bounds
  if (threadIdx.x < 63) out[threadIdx.x] = rows[start ^ 4];
}
SCENARIO(swizzled_rows) {
  Buffer<int> out(64);
  walk_swizzled_rows<<<1, 64, (64 * 8 - !fixed) * sizeof(int)>>>(out);
  REQUIRE(out.read()[62] == 2);
}
