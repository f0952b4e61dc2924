// Addresses that go through integers, and short atomics that are emulated on the word around them.
#include "scenario.h"

#include <cstdint>
#include <cuda/atomic>

// How many rows of `pitch` bytes lead from one block into the next. The blocks may lie in either order.
static long rows_between(const void *from, const void *to, long pitch) {
  return (static_cast<const char *>(to) - static_cast<const char *>(from)) / pitch;
}

__global__ void set_row(int *image, size_t pitch, long y) {
  ((int *)((uintptr_t)image + y * pitch))[threadIdx.x] = 7; // BUG: out-of-bounds
}
SCENARIO(pitch_into_neighbour) {
  Buffer<int> image(128), neighbour(128);
  set_row<<<1, 32>>>(image, 128, fixed ? 3 : rows_between(image, neighbour, 128));
  REQUIRE(neighbour.read()[0] == 0 && image.read()[127] == 7 * fixed);
}

__global__ void set_column(int *image, size_t pitch, int height) {
  uintptr_t address = (uintptr_t)image + 4 * threadIdx.x;
  for (int y = 0; y < height; ++y, address += pitch) *(int *)address = 7; // BUG: out-of-bounds
}
SCENARIO(loop_strides_into_neighbour) {
  Buffer<int> image(64), neighbour(64);
  set_column<<<1, 32>>>(image, fixed ? 128 : rows_between(image, neighbour, 1), 2);
  REQUIRE(neighbour.read()[0] == 0 && image.read()[63] == 7 * fixed);
}

__global__ void set_at_number(uint64_t base, long i) { *(int *)(base + i * 4) = 7; } // BUG: out-of-bounds
SCENARIO(argument_is_an_integer) {
  Buffer<int> first(8), neighbour(8);
  set_at_number<<<1, 1>>>((uint64_t)first.data, fixed ? 7 : rows_between(first, neighbour, 4));
  REQUIRE(neighbour.read()[0] == 0 && first.read()[7] == 7 * fixed);
}

__global__ void set_aligned(char *bytes, long skip, size_t alignment) {
  const uintptr_t start = (uintptr_t)(bytes + skip);
  ((int *)((start + 15) & ~uintptr_t(15)))[0] = 1; // BUG: out-of-bounds
  ((int *)((start + alignment - 1) & ~(alignment - 1)))[1] = 2; // BUG: out-of-bounds
  ((int *)((start + alignment - 1) / alignment * alignment))[2] = 3; // BUG: out-of-bounds
  *(int *)(((start + 15) & ~uintptr_t(15)) | (threadIdx.x + 3) * 4) = 4; // BUG: out-of-bounds
}
SCENARIO(rounded_into_neighbour) {
  Buffer<int> first(8), neighbour(8);
  set_aligned<<<1, 1>>>(reinterpret_cast<char *>(first.data), fixed ? 1 : rows_between(first, neighbour, 1) + 1, 16);
  REQUIRE(neighbour.read() == std::vector<int>(8, 0));
  REQUIRE(!fixed || first.read() == std::vector<int>({0, 0, 0, 0, 1, 2, 3, 4}));
}

__global__ void fill_tile(int *out, size_t offset) {
  __shared__ int before[32], tile[32], after[32];
  before[threadIdx.x] = tile[threadIdx.x] = after[threadIdx.x] = 0;
  __syncthreads();
  *(int *)((uintptr_t)tile + offset + 4 * threadIdx.x) = 1; // BUG: out-of-bounds
  __syncthreads();
  const unsigned address = __cvta_generic_to_shared(tile) + unsigned(offset) + 4 * threadIdx.x;
  atomicAdd((int *)__cvta_shared_to_generic(address), 2); // BUG: out-of-bounds
  asm volatile("red.shared.add.u32 [%0], 4;" ::"r"(address) : "memory"); // BUG: out-of-bounds
  __syncthreads();
  out[threadIdx.x] = 100 * (before[threadIdx.x] + after[threadIdx.x]) + tile[threadIdx.x];
}
SCENARIO(shared_into_neighbour) {
  Buffer<int> out(32);
  fill_tile<<<1, 32>>>(out, fixed ? 0 : 4);
  std::vector<int> expected(32, 7);
  expected[0] = 7 * fixed;
  REQUIRE(out.read() == expected);
}

__global__ void carve(double *out, int count) {
  extern __shared__ char bytes[];
  auto *sums = (double *)(((uintptr_t)bytes + count + 7) & ~uintptr_t(7));
  sums[threadIdx.x] = 2; // BUG: out-of-bounds
  __syncthreads();
  if (!threadIdx.x) *out = sums[0];
}
SCENARIO(padding_not_counted) {
  Buffer<double> out(1);
  carve<<<1, 4, (fixed ? 8 : 3) + 4 * sizeof(double)>>>(out, 3);
  REQUIRE(out.read()[0] == 2);
}

__global__ void cross_over(int *own, int *peer, const uintptr_t *link, uintptr_t distance, int *tagged) {
  const int *second = own + 1;
  *(int *)((uintptr_t)peer + ((uintptr_t)second - (uintptr_t)own)) = 1;
  *(int *)((uintptr_t)own + ((uintptr_t)peer - (uintptr_t)own) + 8) = 2;
  *(int *)((uintptr_t)own + distance + 12) = 3;
  ((int *)((uintptr_t)own ^ *link))[4] = 4;
  ((int *)((uintptr_t)tagged & 0xffffffffffff))[5] = 5;
  ((int *)((((uintptr_t)peer | 3) + 24) & ~uintptr_t(3)))[0] = 6;
}
SCENARIO(integers_lead_to_other_blocks) {
  Buffer<int> own(2), peer(7);
  const auto from = (uintptr_t)own.data, to = (uintptr_t)peer.data;
  Buffer<uintptr_t> link({from ^ to});
  cross_over<<<1, 1>>>(own, peer, link, to - from, (int *)(to | uintptr_t(0x5a) << 56));
  REQUIRE(peer.read() == std::vector<int>({0, 1, 2, 3, 4, 5, 6}));
}

struct alignas(64) Slab {
  int count;
  int items[7];
  int total;
};
__global__ void find_owner(Slab *slabs, int i) {
  ((Slab *)((uintptr_t)&slabs[1].items[i] & ~uintptr_t(63)))->total = 2;
  *(int *)((uintptr_t)slabs[1].items - offsetof(Slab, items)) = 1;
}
SCENARIO(member_leads_to_its_struct) {
  Buffer<Slab> slabs(2);
  find_owner<<<1, 1>>>(slabs, 5);
  REQUIRE(slabs.read()[1].count == 1 && slabs.read()[1].total == 2);
}

__global__ void step_back(int *out, unsigned back) {
  __shared__ int tile[8];
  tile[1] = 5;
  const unsigned address = __cvta_generic_to_shared(tile + 2) + back;
  *out = *(int *)__cvta_shared_to_generic(address);
}
SCENARIO(shared_address_wraps) {
  Buffer<int> out(1);
  step_back<<<1, 1>>>(out, -4);
  REQUIRE(out.read()[0] == 5);
}

// The read and the compare-and-swap are reported apart, so each scenario marks its launch too.
template <class T> __device__ void increment_by_library(T &element) {
  cuda::atomic_ref<T, cuda::thread_scope_device>(element).fetch_add(1);
}

template <class T> __device__ void increment_by_hand(T &element) {
  const size_t offset = (size_t)&element & (4 - sizeof(T));
  auto *word = (unsigned *)((char *)&element - offset);
  const unsigned shift = 8 * offset, mask = unsigned(T(-1)) << shift;
  unsigned old = *(volatile unsigned *)word, assumed = 0;
  do {
    assumed = old;
    old = atomicCAS(word, assumed, (assumed & ~mask) | ((assumed + (1U << shift)) & mask));
  } while (old != assumed);
}

__global__ void count_by_library(unsigned short *bins, int count) {
  increment_by_library(bins[threadIdx.x % count]); // BUG: out-of-bounds
}
SCENARIO(last_short_by_library) {
  Buffer<unsigned short> bins(3);
  count_by_library<<<1, 12>>>(bins, 4 - fixed); // BUG: out-of-bounds
  REQUIRE(bins.read() == std::vector<unsigned short>(3, 3 + fixed));
}

__global__ void count_by_hand(unsigned short *bins, int count) {
  increment_by_hand(bins[threadIdx.x % count]); // BUG: out-of-bounds
}
SCENARIO(last_short_by_hand) {
  Buffer<unsigned short> bins(3);
  count_by_hand<<<1, 12>>>(bins, 4 - fixed); // BUG: out-of-bounds
  REQUIRE(bins.read() == std::vector<unsigned short>(3, 3 + fixed));
}

struct Flags {
  unsigned char tag;
  unsigned char set[5];
  unsigned char end;
};
__device__ unsigned char global_flags[5];

__device__ void set_flag(unsigned char &flag) {
  const auto address = (uintptr_t)&flag;
  atomicOr((unsigned *)(address & ~uintptr_t(3)), 1U << 8 * (address & 3));
}

__global__ void set_flags(Flags *flags, int *total) {
  __shared__ unsigned char shared_flags[5];
  if (threadIdx.x < 5) shared_flags[threadIdx.x] = 0;
  __syncthreads();
  set_flag(shared_flags[threadIdx.x]); // BUG: out-of-bounds
  set_flag(global_flags[threadIdx.x]); // BUG: out-of-bounds
  set_flag(flags->set[threadIdx.x]); // BUG: out-of-bounds
  __syncthreads();
  if (threadIdx.x < 5)
    atomicAdd(total, shared_flags[threadIdx.x] + global_flags[threadIdx.x] + flags->set[threadIdx.x]);
}
SCENARIO(last_bytes_of_variables) {
  Buffer<Flags> flags(1);
  Buffer<int> total(1);
  set_flags<<<1, 6 - fixed>>>(flags, total);
  REQUIRE(total.read()[0] == 15 && flags.read()[0].tag == 0 && flags.read()[0].end == 0);
}

template <class T> __device__ void increment_both_ways(T &element) {
  increment_by_library(element);
  increment_by_hand(element);
}

__global__ void count_everywhere(Flags *flags, int *total) {
  __shared__ unsigned short counter;
  __shared__ unsigned char bins[3];
  if (!threadIdx.x) counter = bins[2] = 0;
  __syncthreads();
  increment_both_ways(counter);
  increment_both_ways(bins[2]);
  increment_both_ways(global_flags[4]);
  increment_both_ways(flags->set[0]);
  increment_both_ways(flags->set[4]);
  increment_both_ways(flags->end);
  __syncthreads();
  if (!threadIdx.x) *total = counter + bins[2] + global_flags[4] + flags->set[0] + flags->set[4] + flags->end;
}
SCENARIO(short_atomics_at_every_edge) {
  Buffer<Flags> flags(1);
  Buffer<int> total(1);
  count_everywhere<<<1, 8>>>(flags, total);
  REQUIRE(total.read()[0] == 6 * 16 && flags.read()[0].tag == 0);
}
