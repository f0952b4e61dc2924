// Every kind of fault, and what a faulty run goes on to do.
#include "scenario.h"

#include <gpubounds.h>
#include <nvtx3/nvToolsExtMem.h>

SCENARIO(overrun_into_neighbour) {
  Buffer<int> first(128), second(128);
  mark<<<1, 1>>>(first, fixed ? 0 : second.data - first.data + 5); // BUG: out-of-bounds
  REQUIRE(second.read()[5] == 0);
}

SCENARIO(underrun_of_large_block) {
  Buffer<int> first(1 << 20), second(1 << 20);
  mark<<<1, 1>>>(second, fixed ? 0 : -1); // BUG: out-of-bounds
}

SCENARIO(overrun_by_terabytes) {
  Buffer<int> p(8);
  mark<<<1, 1>>>(p, fixed ? 0 : 1L << 40); // BUG: out-of-bounds
}

__global__ void wrapping_index(char *p, int row, int width) { p[row * width] = 1; } // BUG: out-of-bounds
SCENARIO(index_overflows) {
  Buffer<char> p(3UL << 30);
  wrapping_index<<<1, 1>>>(p, fixed ? 1000 : 40000, 65536);
}

struct Record {
  int keys[4];
  int count;
  int tail[1];
};
// EXPECT: 0 bytes after the 16-byte member array 'keys'
__global__ void set_keys(Record *record, int n) {
  for (int i = 0; i < n; ++i) record->keys[i] = 9; // BUG: out-of-bounds
  record->tail[n] = 1;
}
SCENARIO(member_array) {
  Buffer<Record> records(4);
  set_keys<<<1, 1>>>(records, 5 - fixed);
  REQUIRE(records.read()[0].count == 0);
}

struct Coefficients {
  float values[4];
  float *out;
};
__global__ void pick(Coefficients given, int i) { *given.out = given.values[i]; } // BUG: out-of-bounds
SCENARIO(array_in_argument) {
  Buffer<float> out(1);
  pick<<<1, 1>>>({{1, 2, 3, 4}, out}, 4 - fixed);
  REQUIRE(out.read()[0] == (fixed ? 4 : 0));
}

SCENARIO(slices) {
  Buffer<int> pool(1024);
  gpubounds_slice_allocated(pool.data, 256);
  gpubounds_slice_allocated(pool.data + 64, 256);
  mark<<<1, 65 - fixed>>>(pool.data, 0); // BUG: out-of-bounds
  gpubounds_slice_freed(pool.data + 64);
  if (fixed) gpubounds_slice_allocated(pool.data + 64, 128);
  mark<<<1, 1>>>(pool.data + 65, 0); // BUG: use-after-free
  REQUIRE(pool.read()[64] == 0);
}

SCENARIO(nvtx_regions) {
  Buffer<int> pool(1024);
  nvtxDomainHandle_t domain = nvtxDomainCreateA("pool");
  nvtxMemVirtualRangeDesc_t whole = {4096, pool.data};
  nvtxMemHeapDesc_t heap = {NVTX_EXT_COMPATID_MEM,         sizeof heap,  0,     NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR,
                            NVTX_MEM_TYPE_VIRTUAL_ADDRESS, sizeof whole, &whole};
  nvtxMemVirtualRangeDesc_t parts[] = {{256, pool.data + 64}, {256, pool.data + 128}};
  nvtxMemRegionsRegisterBatch_t regions = {
      NVTX_EXT_COMPATID_MEM, sizeof regions, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, nvtxMemHeapRegister(domain, &heap), 2,
      sizeof *parts,         parts};
  nvtxMemRegionsRegister(domain, &regions);
  mark<<<1, 65 - fixed>>>(pool.data + 64, 0); // BUG: out-of-bounds
  nvtxMemRegionRef_t second = {pool.data + 128};
  nvtxMemRegionsUnregisterBatch_t returned = {
      NVTX_EXT_COMPATID_MEM, sizeof returned, NVTX_MEM_REGION_REF_TYPE_POINTER, 1, sizeof second, &second};
  if (!fixed) nvtxMemRegionsUnregister(domain, &returned);
  mark<<<1, 1>>>(pool.data + 128, 0); // BUG: use-after-free
}

// EXPECT: Allocated at(.*\n)*.*Freed at freed_then_allocated_again
SCENARIO(freed_then_allocated_again) {
  int *old = nullptr;
  OK(cudaMalloc(&old, 400));
  OK(cudaFree(old));
  Buffer<int> fresh(100);
  mark<<<1, 1>>>(fixed ? fresh.data : old, 0); // BUG: use-after-free
  REQUIRE(fresh.read()[0] == (fixed ? 7 : 0));
}

SCENARIO(huge_block_freed_then_allocated_again) {
  int *old = nullptr;
  OK(cudaMalloc(&old, 4UL << 30));
  OK(cudaFree(old));
  Buffer<int> fresh(1 << 30);
  mark<<<1, 1>>>(fixed ? fresh.data : old, 0); // BUG: use-after-free
}

struct View {
  int size;
  int *data;
  __device__ int &operator[](int i) const { return data[i]; }
};
__global__ void clear_view(View view) { view[threadIdx.x] = 0; } // BUG: use-after-free
SCENARIO(freed_in_struct) {
  View view = {4, nullptr};
  OK(cudaMalloc(&view.data, 16));
  if (!fixed) OK(cudaFree(view.data));
  clear_view<<<1, 4>>>(view);
  if (fixed) OK(cudaFree(view.data));
}

// So many checks take another shape.
#define FOUR_TIMES(statement) statement statement statement statement
__global__ void long_sum(int *out, const int *values, int stride) {
  __shared__ int tile[32];
  int total = 0, at = 0;
  FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(tile[threadIdx.x] = total += values[at]; at += stride;))))
  total += values[at]; // BUG: out-of-bounds
  out[threadIdx.x] = total + tile[threadIdx.x];
}
SCENARIO(many_accesses) {
  Buffer<int> out(32), values(std::vector<int>(256 + fixed, 1));
  long_sum<<<1, 32>>>(out, values, 1);
  REQUIRE(out.read()[31] == 512 + fixed);
}

__global__ void leave_scope(int *out, bool fixed) {
  int outer[2] = {1, 2};
  int *p = outer;
  {
    int inner[2] = {3, 4};
    if (!fixed) p = inner;
  }
  *out = p[*out]; // BUG: use-after-scope
}
SCENARIO(after_scope) {
  Buffer<int> out(1);
  leave_scope<<<1, 1>>>(out, fixed);
  REQUIRE(out.read()[0] == (fixed ? 1 : 3));
}

struct Pair {
  const int *halves;
};
__device__ __forceinline__ Pair split(int x, int *room, bool fixed) {
  int own[2];
  int *halves = fixed ? room : own;
  halves[0] = x >> 16, halves[1] = x & 0xffff;
  return {halves};
}
__global__ void sum_halves(int *out, int n, bool fixed) {
  int room[2];
  for (int i = 0; i < n; ++i) {
    const Pair pair = split(i * 0x10001, room, fixed);
    *out += pair.halves[i % 2]; // BUG: use-after-scope
  }
}
// EXPECT: variable whose scope has ended 'own'
SCENARIO(after_scope_in_loop) {
  Buffer<int> out(1);
  sum_halves<<<1, 1>>>(out, 100, fixed);
  REQUIRE(out.read()[0] == 4950);
}

struct Visitor {
  __device__ virtual void visit(int *own, int *shared, int i) const = 0;
};
struct Keeper : Visitor {
  __device__ void visit(int *own, int * /*shared*/, int i) const override { own[i] = 7; } // BUG: out-of-bounds
};
struct Sharer : Visitor {
  __device__ void visit(int * /*own*/, int *shared, int i) const override { shared[i] = 8; } // BUG: out-of-bounds
};
__global__ void visit_both(int *out, int i) {
  __shared__ int shared[4];
  int own[4] = {};
  const Keeper keeper;
  const Sharer sharer;
  const Visitor *visitors[] = {&keeper, &sharer};
  shared[3] = 0;
  for (int each = 0; each < 2; ++each) visitors[each ^ *out]->visit(own, shared, i);
  *out = own[3] + shared[3];
}
SCENARIO(variables_through_indirect_calls) {
  Buffer<int> out(1);
  visit_both<<<1, 1>>>(out, 4 - fixed);
  REQUIRE(out.read()[0] == 15 * fixed);
}

SCENARIO(bad_frees) {
  int *p = nullptr;
  int on_host = 0;
  OK(cudaMalloc(&p, 16));
  OK(cudaFree(p));
  if (fixed) return;
  REQUIRE(cudaFree(p) == cudaErrorInvalidValue); // BUG: double-free
  REQUIRE(cudaGetLastError() == cudaErrorInvalidValue);
  REQUIRE(cudaFree(&on_host) == cudaErrorInvalidValue); // BUG: invalid-free
}

SCENARIO(null_argument) {
  Buffer<int> p(100000);
  mark<<<1, 1>>>(fixed ? p.data : nullptr, 99999); // BUG: null-pointer
  OK(cudaDeviceSynchronize());
}

SCENARIO(null_in_memory) {
  Buffer<int> p(1);
  Buffer<int *> holder({fixed ? p.data : nullptr});
  mark_through<<<1, 1>>>(holder, 0); // BUG: null-pointer
  OK(cudaDeviceSynchronize());
}

SCENARIO(garbage_in_memory) {
  Buffer<int> p(1);
  Buffer<int *> holder({fixed ? p.data : (int *)0xcdcdcdcdcdcdcdc0});
  mark_through<<<1, 1>>>(holder, 0); // BUG: wild-pointer
  OK(cudaDeviceSynchronize());
}

static void skip_if_gpu_reads_host_memory() {
  int reads = 0;
  OK(cudaDeviceGetAttribute(&reads, cudaDevAttrPageableMemoryAccess, 0));
  if (reads) std::exit(EXIT_SKIPPED);
}
SCENARIO(host_pointer_in_memory) {
  skip_if_gpu_reads_host_memory();
  Buffer<int> p(1);
  std::vector<int> host(1);
  Buffer<int *> holder({fixed ? p.data : host.data()});
  mark_through<<<1, 1>>>(holder, 0); // BUG: wild-pointer
  OK(cudaDeviceSynchronize());
}

SCENARIO(large_host_buffer_as_argument) {
  skip_if_gpu_reads_host_memory();
  Buffer<int> p(1);
  std::vector<int> host(1 << 20);
  mark<<<1, 1>>>(fixed ? p.data : host.data(), 0); // BUG: wild-pointer
  OK(cudaDeviceSynchronize());
}

// EXPECT: write of size 44 bytes by cudaMemcpy
SCENARIO(copies_leave_block) {
  Buffer<int> p(10);
  int host[11] = {};
  const size_t size = fixed ? 40 : 44;
  const cudaError_t expected = fixed ? cudaSuccess : cudaErrorInvalidValue;
  REQUIRE(cudaMemcpy(p, host, size, cudaMemcpyHostToDevice) == expected); // BUG: out-of-bounds
  REQUIRE(cudaMemcpyAsync(host, p, size, cudaMemcpyDeviceToHost) == expected); // BUG: out-of-bounds
  REQUIRE(cudaMemset(p + 1, 0, size - 4) == expected); // BUG: out-of-bounds
  REQUIRE(cudaMemset2D(p, 4, 0, 4, size / 4) == expected); // BUG: out-of-bounds
  const cudaPitchedPtr volume = make_cudaPitchedPtr(p, 4, 4, 1);
  REQUIRE(cudaMemset3D(volume, 0, make_cudaExtent(4, 1, size / 4)) == expected); // BUG: out-of-bounds
}

SCENARIO(copy_after_free) {
  int *p = nullptr;
  OK(cudaMalloc(&p, 16));
  if (!fixed) OK(cudaFree(p));
  cudaMemset(p, 0, 16); // BUG: use-after-free
  if (fixed) OK(cudaFree(p));
}

// EXPECT: Program hit cudaErrorInvalidDevice \(error 101\) due to .* on CUDA API call to cudaSetDevice
SCENARIO(failing_calls) {
  Buffer<int> p(2048);
  for (int repeat = 0; repeat < 3; ++repeat) cudaSetDevice(fixed ? 0 : 99); // BUG: api-error
  cudaGetLastError();
  mark<<<1, fixed ? 1024 : 2048>>>(p, 0); // BUG: api-error
  REQUIRE((cudaGetLastError() == cudaSuccess) == fixed);
}

// EXPECT: LEAK SUMMARY: 300 bytes leaked in 3 allocations
SCENARIO(leak_at_reset) {
  for (int i = 0; i < 3; ++i) {
    int *p = nullptr;
    OK(cudaMalloc(&p, 100)); // BUG: leak
    if (fixed) OK(cudaFree(p));
  }
  OK(cudaDeviceReset());
  Buffer<int> after(4);
  mark<<<1, 5 - fixed>>>(after, 0); // BUG: out-of-bounds
}

__global__ void copy_bytes(char *to, const char *from, int written, int read) {
  memset(to, 1, written); // BUG: out-of-bounds
  memcpy(to, from, read); // BUG: out-of-bounds
}
SCENARIO(copies_in_kernel) {
  Buffer<char> to(64), from(std::vector<char>(32, 5));
  copy_bytes<<<1, 1>>>(to, from, 65 - fixed, 33 - fixed);
  REQUIRE(to.read()[0] == (fixed ? 5 : 0));
}

__global__ void every_access(int *p, int i, int *out) {
  *out = ((volatile int *)p)[i]; // BUG: out-of-bounds
  *out += atomicAdd(p + i, 1); // BUG: out-of-bounds
  *out += atomicCAS_block(p + i, 5, 6); // BUG: out-of-bounds
  p[i] += 1; // BUG: out-of-bounds
  sincosf(0, (float *)p, (float *)p + i); // BUG: out-of-bounds
}
SCENARIO(kinds_of_access) {
  Buffer<int> p(4), out({9});
  every_access<<<1, 1>>>(p, 4 - fixed, out);
  REQUIRE(out.read()[0] == fixed);
}

// EXPECT: is misaligned: it must be a multiple of 16
__global__ void load_vectors(const float *in, float4 *out, int skew) {
  __shared__ float tile[8];
  *out = *(const float4 *)(in + skew); // BUG: misaligned
  reinterpret_cast<float4 &>(tile[skew]) = *out; // BUG: misaligned
}
SCENARIO(misaligned_vectors) {
  Buffer<float> in(8);
  Buffer<float4> out(1);
  load_vectors<<<1, 1>>>(in, out, fixed ? 4 : 1);
  OK(cudaDeviceSynchronize());
}

__global__ void find_five(const int *p, int *out) {
  int i = 0;
  while (p[i] != 5) ++i; // BUG: out-of-bounds
  __syncthreads();
  *out = i;
}
// OPTIONS: hang_seconds=2
SCENARIO(zero_keeps_loop_going) {
  Buffer<int> p({1, 2, fixed ? 5 : 3}), out(1);
  find_five<<<64, 256>>>(p, out);
  OK(cudaDeviceSynchronize());
}

__global__ void step_by(const int *steps, const int *which, int *out) {
  int step = steps[*which]; // BUG: out-of-bounds
  for (int i = 0; i < 100; i += step) atomicAdd(out, 0);
}
// OPTIONS: hang_seconds=2
SCENARIO(zero_as_loop_step) {
  Buffer<int> steps({10}), which({fixed ? 0 : 1}), out(1);
  step_by<<<1, 32>>>(steps, which, out);
  OK(cudaDeviceSynchronize());
}

__global__ void divide_by(const int *divisors, const int *which, int *out) {
  *out = 100 / divisors[*which]; // BUG: out-of-bounds
}
SCENARIO(zero_as_divisor) {
  Buffer<int> divisors({10}), which({fixed ? 0 : 1}), out(1);
  divide_by<<<1, 1>>>(divisors, which, out);
  OK(cudaDeviceSynchronize());
}

__global__ void wait_for_flag(volatile int *flag, const int *which) {
  if (threadIdx.x == 32) flag[*which] = 1; // BUG: out-of-bounds
  if (threadIdx.x == 0)
    while (!*flag) {
    }
  __syncthreads();
}
// OPTIONS: hang_seconds=2
SCENARIO(dropped_write_keeps_others_waiting) {
  Buffer<int> flag(1), which({fixed ? 0 : 1});
  wait_for_flag<<<1, 64>>>(flag, which);
  OK(cudaDeviceSynchronize());
}

__global__ void spin_until_set(const volatile int *flag) {
  while (!*flag) {
  }
}
// OPTIONS: hang_seconds=2
// EXPECT: The GPU has been busy
SCENARIO(later_kernel_never_ends) {
  Buffer<int> flag(1);
  mark<<<1, 1>>>(flag, !fixed); // BUG: out-of-bounds
  spin_until_set<<<1, 1>>>(flag);
  OK(cudaDeviceSynchronize());
}

__device__ int last_words[2];
__global__ void write_last_words(int i) { last_words[i] = 1; } // BUG: out-of-bounds
SCENARIO(no_synchronization_before_exit) { write_last_words<<<1, 1>>>(2 - fixed); }

__global__ void trap_after_fault(int *p, const int *which, bool fixed) {
  p[*which] = 1; // BUG: out-of-bounds
  if (!fixed) __trap();
}
SCENARIO(context_dies_after_fault) {
  Buffer<int> p(1), which({fixed ? 0 : 1});
  trap_after_fault<<<1, 1>>>(p, which, fixed);
  cudaDeviceSynchronize(); // BUG: api-error
}

__global__ void take_a_while() {
  for (long long start = clock64(); clock64() - start < 200000000;) {
  }
}
// Each change is made, and the table is updated for a later kernel, before the earlier ones have run.
// EXPECT: 0 bytes after a 128-byte block
SCENARIO(slices_change_under_queued_kernels) {
  Buffer<int> pool(1024);
  Buffer<int *> holder({pool.data});
  mark_through<<<1, 1>>>(holder, 0);
  take_a_while<<<1, 1>>>();
  for (int count : {32, 64, 16, 48}) {
    gpubounds_slice_allocated(pool.data, count * sizeof(int));
    mark_through<<<1, count>>>(holder, 0);
    mark<<<1, count + (count == 32 && !fixed)>>>(pool.data, 0); // BUG: out-of-bounds
    gpubounds_slice_freed(pool.data);
  }
  if (!fixed) mark_through<<<1, 1>>>(holder, 0); // BUG: use-after-free
}

SCENARIO(pool_free_behind_queued_kernels) {
  int *p = nullptr;
  OK(cudaMallocAsync(&p, 40, nullptr));
  Buffer<int *> holder({p});
  take_a_while<<<1, 1>>>();
  mark_through<<<1, 11 - fixed>>>(holder, 0); // BUG: out-of-bounds
  OK(cudaFreeAsync(p, nullptr));
  if (!fixed) mark_through<<<1, 1>>>(holder, 0); // BUG: use-after-free
}
