// Where the word around an element is read or changed atomically, only the element has to be in bounds.
// RUN: %device -O0 -fplugin-arg-gpubounds-explain -Xclang -verify %s -o /dev/null
// RUN: %device -O3 -fplugin-arg-gpubounds-explain -Xclang -verify %s -o /dev/null
// clang-format off

using Address = unsigned long;
#define ADD(word) __atomic_fetch_add((unsigned *)(word), 1, __ATOMIC_RELAXED)
#define ADD_IN_PTX(word) asm volatile("red.add.u32 [%0], 1;" ::"l"((unsigned *)(word)))

struct Record { char tag; char flags[3]; char end; };
__device__ short table[3];

__global__ void last_elements() {
  alignas(16) __shared__ short bins[3];
  __shared__ Record record;
  short *p = bins + 2;
  ADD((char *)p - ((Address)p & 2)); // expected-remark {{at compile time}}
  ADD((char *)p - int((Address)p % 4)); // expected-remark {{at compile time}}
  ADD(p - ((Address)p >> 1 & 1)); // expected-remark {{at compile time}}
  const bool is_high = (Address)p & 2;
  ADD(p - is_high); // expected-remark {{at compile time}}
  ADD((char *)p - (is_high ? 2 : 0)); // expected-remark {{at compile time}}
  ADD(is_high ? p - 1 : p); // expected-remark {{at compile time}}
  ADD((Address)p & ~3); // expected-remark {{at compile time}}
  ADD((Address)p & ~2); // expected-remark {{at compile time}}
  ADD((Address)p / 4 * 4); // expected-remark {{at compile time}}
  ADD((Address)p - ((Address)p & 3)); // expected-remark {{at compile time}}
  ADD(((Address)bins + 2 * (threadIdx.x % 3)) & ~3); // expected-remark {{at compile time}}
  ADD_IN_PTX((Address)p & ~3); // expected-remark {{at compile time}}
  ADD((Address)&table[2] & ~3); // expected-remark {{at compile time}}
  char *flag = &record.flags[threadIdx.x % 3];
  ADD(flag - ((Address)flag & 3)); // expected-remark {{at compile time}}
  ADD_IN_PTX((Address)flag & ~3); // expected-remark {{at compile time}}
  bins[0] = *(volatile unsigned *)((Address)p & ~3); // expected-remark {{at compile time}}
}

__device__ void add_to(char &byte) { ADD(&byte - ((Address)&byte & 3)); } // expected-remark {{at compile time}}

__global__ void spelt_twice(int i) {
  __shared__ char bytes[3];
  __shared__ Record record;
  add_to(bytes[2]);
  ADD(&record.flags[i & 1] - ((Address)&record.flags[i & 1] & 3)); // expected-remark {{at compile time}}
}

__global__ void in_block(short *bins) {
  short *p = bins + threadIdx.x;
  ADD((char *)p - ((Address)p & 2)); // expected-remark {{at each launch}}
}

__global__ void past_the_end() {
  __shared__ short bins[3];
  __shared__ Record record;
  short *p = bins + 3;
  ADD((char *)p - ((Address)p & 2)); // expected-warning {{2 bytes at offset 6 leaves 'bins'}} expected-remark {{on the device}}
  ADD_IN_PTX((Address)p & ~3); // expected-warning {{at offset 6 leaves 'bins'}} expected-remark {{on the device}}
  char *flag = record.flags + 3;
  ADD((Address)flag & ~3); // expected-warning {{'flags'}} expected-remark {{on the device}}
}

__global__ void whole_words() {
  __shared__ short bins[3];
  *(unsigned *)((Address)(bins + 2) & ~3) = 1; // expected-remark-re {{{{on the device|checked if that fails}}}}
  ADD(((Address)(bins + 1) + 3) & ~3); // expected-remark-re {{{{on the device|checked if that fails}}}}
}
