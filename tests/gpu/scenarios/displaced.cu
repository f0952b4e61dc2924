// A pointer may arrive outside its block. What counts is the block that it was derived from.
#include "scenario.h"

#include <gpubounds.h>

__global__ void scatter(int *p, const int *first) { p[*first + threadIdx.x] = 7; }

// The compiler cannot follow this.
static int *shifted_unseen(int *p, long distance) {
  const volatile uintptr_t hidden = ~(uintptr_t)p - distance * sizeof(int);
  return (int *)~hidden;
}

// Each chunk is indexed by its place in the whole, so most of the pointers lie in an earlier one.
template <class Shift> static void fill_chunks(Shift shift) {
  const int n = 1024;
  Buffer<int> chunks[3] = {Buffer<int>(n), Buffer<int>(n), Buffer<int>(n)};
  for (int round = 0; round < 3; ++round)
    for (int k = 0; k < 3; ++k)
      for (int first : {k * n, int(chunks[k] - chunks[0])}) {
        Buffer<int> start({first + 64});
        Buffer<int *> holder({shift(chunks[k], -first)});
        OK(cudaMemset(chunks[k], 0, n * sizeof(int)));
        mark<<<1, 32>>>(shift(chunks[k], -first), first);
        mark_through<<<1, 32>>>(holder, first + 32);
        scatter<<<1, 32>>>(shift(chunks[k], -first), start);
        std::vector<int> values = chunks[k].read();
        REQUIRE(values[0] == 7 && values[32] == 7 && values[95] == 7 && values[96] == 0);
      }
}
SCENARIO(shifted_by_lower_bound) {
  fill_chunks([](int *p, long distance) { return p + distance; });
}

SCENARIO(shifted_by_unchecked_code) {
  const int n = 1024;
  Buffer<int> before(n), chunk(n), start({n});
  Buffer<int *> holder({shifted_unseen(chunk, -n)});
  for (int round = 0; round < 3; ++round) {
    OK(cudaMemset(chunk, 0, n * sizeof(int)));
    scatter<<<1, 32>>>(shifted_unseen(chunk, -n), start);
    mark<<<1, 32>>>(shifted_unseen(chunk, -n), n + 32);
    mark_through<<<1, 32>>>(holder, n + 64);
    std::vector<int> values = chunk.read();
    REQUIRE(values[0] == 7 && values[32] == 7 && values[95] == 7);
  }
}

SCENARIO(shifted_between_slices) {
  Buffer<int> pool(4096), start({1000});
  for (int i = 0; i < 4; ++i) gpubounds_slice_allocated(pool + 1024 * i, 4096);
  int *const volatile third = pool + 2048;
  scatter<<<1, 32>>>(third - 1000, start);
  REQUIRE(pool.read()[2048 + 31] == 7);
}

// EXPECT: 4 bytes before a 4096-byte block
SCENARIO(shifted_and_indexed_too_low) {
  Buffer<int> before(1024), chunk(1024);
  mark<<<1, 1>>>(chunk - 1000, 999 + fixed); // BUG: out-of-bounds
  scatter<<<1, 1>>>(chunk - 1000, Buffer<int>({fixed ? 1000 : 10})); // BUG: out-of-bounds
  REQUIRE(before.read()[162] == 0);
}

// EXPECT: 4096 bytes after a 4096-byte block
SCENARIO(moved_into_gap) {
  Buffer<int> start(1), p(1024);
  int *part = p + (fixed ? 512 : 2048);
  mark<<<1, 1>>>(part, 0); // BUG: out-of-bounds
  scatter<<<1, 1>>>(part, start); // BUG: out-of-bounds
}

SCENARIO(moved_into_neighbour) {
  Buffer<int> start(1), p(1024), neighbour(1 << 16);
  int *part = p + (fixed ? 512 : 2048);
  Buffer<int *> holder({part});
  mark<<<1, 1>>>(part, 0); // BUG: out-of-bounds
  scatter<<<1, 1>>>(part, start); // BUG: out-of-bounds
  mark_through<<<1, 1>>>(holder, 0); // BUG: out-of-bounds
  REQUIRE(neighbour.read() == std::vector<int>(1 << 16));
}

SCENARIO(moved_far_and_copied) {
  Buffer<int> p(1024), neighbour(1 << 16);
  cudaMemset(p + (fixed ? 512 : 2048), 0, 4); // BUG: out-of-bounds
  mark_through<<<1, 1>>>(Buffer<int *>({p + (fixed ? 0 : 1 << 24)}), 0); // BUG: out-of-bounds
}

SCENARIO(moved_into_gap_by_unchecked_code) {
  Buffer<int> p(1024);
  Buffer<int *> holder({shifted_unseen(p, fixed ? 0 : 8192)});
  mark<<<1, 1>>>(shifted_unseen(p, fixed ? 0 : 4096), 0); // BUG: wild-pointer
  mark_through<<<1, 1>>>(holder, 0); // BUG: wild-pointer
}

SCENARIO(inner_pointer_indexes_neighbour) {
  Buffer<int> p(1024), neighbour(1024);
  const int distance = fixed ? 0 : int(neighbour - p);
  Buffer<int> start({distance});
  Buffer<int *> holder({p + 300});
  mark<<<1, 1>>>(p + 100, distance); // BUG: out-of-bounds
  scatter<<<1, 1>>>(p + 200, start); // BUG: out-of-bounds
  REQUIRE(neighbour.read() == std::vector<int>(1024));
  mark_through<<<1, 1>>>(holder, distance); // BUG: out-of-bounds
}

// A loop's pointer ends up in the neighbour, at a place that is then used in its own right.
SCENARIO(overshooting_loop) {
  Buffer<int> p(1024), neighbour(1 << 16), start(1);
  int *volatile cursor = p;
  for (int step = 0; step < 2; ++step) cursor = p + 2048 * step;
  scatter<<<1, 32>>>(neighbour + (cursor - neighbour), start);
  REQUIRE(neighbour.read()[cursor - neighbour] == 7);
}

SCENARIO(moved_as_an_integer) {
  Buffer<int> p(1024), neighbour(1 << 16);
  const volatile int elements = fixed ? 512 : 2048;
  const volatile uintptr_t distance = (uintptr_t)(neighbour + 4096) - (uintptr_t)p.data;
  mark<<<1, 1>>>((int *)((uintptr_t)p.data + distance), 0);
  mark<<<1, 1>>>((int *)((uintptr_t)p.data + elements * sizeof(int)), 0); // BUG: out-of-bounds
  REQUIRE(neighbour.read()[4096] == 7);
}

__device__ int count_from(const int *p, int n) { return n ? *p + count_from(p, n - 1) * 2 : 0; }
__global__ void link_all(int *p, int **links) { links[threadIdx.x] = p + threadIdx.x; }
__global__ void visit_all(int *const *links, const int *p, int n) {
  *links[threadIdx.x] = 7 + count_from(p + threadIdx.x, n);
}
// The kernels compute every pointer into the middle block, and so also those that the host has shifted there.
SCENARIO(kernels_compute_the_same_values) {
  Buffer<int> before(128), middle(1024), after(128);
  Buffer<int *> links(1024), shifted({after - 700});
  static int *volatile overshot = before + 700;
  link_all<<<1, 1024>>>(middle, links);
  visit_all<<<1, 1024>>>(links, middle, 2);
  mark_through<<<1, 1>>>(shifted, 700);
  REQUIRE(overshot && middle.read() == std::vector<int>(1024, 7) && after.read()[0] == 7);
}

SCENARIO(moved_and_stored_in_managed_memory) {
  Buffer<int> p(1024), neighbour(1 << 16);
  int **holder = nullptr;
  OK(cudaMallocManaged(&holder, sizeof(int *)));
  *holder = p + (fixed ? 512 : 2048);
  mark_through<<<1, 1>>>(holder, 0); // BUG: out-of-bounds
  OK(cudaFree(holder));
}
