// A pointer keeps its root through integer arithmetic, unless the integer may lead to another object.
// RUN: %device -O0 -fplugin-arg-gpubounds-explain -Xclang -verify %s -o /dev/null
// RUN: %device -O3 -fplugin-arg-gpubounds-explain -Xclang -verify %s -o /dev/null
// clang-format off

using Address = unsigned long;
using SharedPointer = __attribute__((address_space(3))) void *;
__device__ unsigned to_shared(void *p) { return (Address)(SharedPointer)p; }
__device__ int *from_shared(Address address) { return (int *)(void *)(SharedPointer)address; }

struct Pitched { void *start; Address pitch; };

__global__ void sums(int *p, int *q, Pitched image, Address base, Address pitch, int n) {
  ((int *)((Address)p + n * pitch))[threadIdx.x] = 1; // expected-remark {{at each launch}}
  *(int *)(4 * threadIdx.x + (Address)p - 8) = 1; // expected-remark {{at each launch}}
  *(int *)(base + threadIdx.x * 4) = 1; // expected-remark {{at each launch}}
  *(int *)((n ? (Address)p + 4 : (Address)q) + 4 * threadIdx.x) = 1; // expected-remark {{several objects}}
  Address row = (Address)image.start;
  for (int y = 0; y < n; ++y, row += image.pitch) *(int *)row = 1; // expected-remark {{at each launch}}
  for (Address at = base; at < base + n; at += pitch) *(char *)at = 1; // expected-remark {{at each launch}}
  for (Address offset = 0; offset < n; offset += pitch) *(char *)((Address)p + offset) = 1; // expected-remark {{at each launch}}
}

__global__ void roundings(char *p, Address alignment, int n) {
  *(int *)(((Address)p + 15) & ~15UL) = 1; // expected-remark {{at each launch}}
  *(int *)((Address)(p + threadIdx.x) & -16) = 1; // expected-remark {{at each launch}}
  *(int *)(((Address)p + 15) / 16 * 16) = 1; // expected-remark {{at each launch}}
  *(int *)((Address)p >> 4 << 4) = 1; // expected-remark {{at each launch}}
  *(int *)(((Address)p + n - 1) & ~(n - 1)) = 1; // expected-remark {{at each launch}}
  *(int *)(((Address)p + alignment - 1) & ~(alignment - 1)) = 1; // expected-remark {{at each launch}}
  *(int *)(((Address)p + (alignment - 1)) & -alignment) = 1; // expected-remark {{at each launch}}
  *(int *)(((Address)p + alignment - 1) / alignment * alignment) = 1; // expected-remark {{at each launch}}
  *(int *)((Address)p + (-(Address)p & 15)) = 1; // expected-remark {{at each launch}}
  *(char *)((Address)p | (threadIdx.x & 3)) = 1; // expected-remark {{at each launch}}
  *(char *)((Address)p ^ 16) = 1; // expected-remark {{at each launch}}
}

__global__ void shared(Address offset, int n) {
  __shared__ int tile[1032];
  extern __shared__ char bytes[];
  *(int *)((Address)tile + 4 * threadIdx.x) = 1; // expected-remark {{at compile time}}
  ((int *)((Address)tile + 8))[1] = 1; // expected-remark {{at compile time}}
  ((int *)(((Address)tile + 15) & ~15UL))[threadIdx.x] = 1; // expected-remark {{at compile time}}
  *(char *)(((Address)tile + 64 ^ 16) + 4) = 1; // expected-remark {{at compile time}}
  *(int *)((Address)bytes + offset) = 1; // expected-remark {{at each launch}}
  *from_shared(to_shared(tile) + 4 * threadIdx.x) = 1; // expected-remark {{at compile time}}
  unsigned address = to_shared(bytes);
  for (int i = 0; i < n; ++i, address += 4) *from_shared(address) = 1; // expected-remark {{at each launch}}
  asm volatile("st.shared.u32 [%0+4], 1;" ::"r"(4 * threadIdx.x + to_shared(tile))); // expected-remark {{at compile time}}
}

__global__ void left_alone(int *p, int *base, int *peer, const Address *links, Address distance, Address mask) {
  __shared__ int tile[8];
  const Address link = *links; // expected-remark {{at each launch}}
  *(int *)((Address)peer + ((Address)p - (Address)base)) = 1; // expected-remark {{read from memory}}
  *(int *)((Address)p + ((Address)peer - (Address)p) / 4 * 4) = 1; // expected-remark {{read from memory}}
  *(int *)((Address)p + int((Address)peer - (Address)p)) = 1; // expected-remark {{read from memory}}
  *(int *)((Address)p + distance) = 1; // expected-remark {{read from memory}}
  *(int *)((Address)tile + link) = 1; // expected-remark {{read from memory}}
  *(int *)((Address)p ^ link) = 1; // expected-remark {{read from memory}}
  *(int *)(distance ^ 0x5a5a) = 1; // expected-remark {{read from memory}}
  *(int *)((Address)p & 0xffffffffffff) = 1; // expected-remark {{read from memory}}
  *(int *)((Address)p & ~(0xffUL << 56)) = 1; // expected-remark {{read from memory}}
  *(int *)((Address)p & ~mask) = 1; // expected-remark {{read from memory}}
  *(int *)((Address)p << 16 >> 16) = 1; // expected-remark {{read from memory}}
  *(int *)(distance + (Address(threadIdx.x) << 32)) = 1; // expected-remark {{read from memory}}
  *(int *)(to_shared(tile) + 4UL) = 1; // expected-remark {{read from memory}}
  *from_shared((Address)p + 4) = 1; // expected-remark {{read from memory}}
}

struct Node { int count; int keys[4]; int tail; };

__global__ void members() {
  __shared__ Node node;
  *(int *)((Address)node.keys - 4) = 1; // expected-remark {{at compile time}}
  *(int *)((Address)node.keys + 16) = 1; // expected-warning {{'keys'}} expected-remark {{on the device}}
}
