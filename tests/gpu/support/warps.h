// Runs the kernels of generate_warps.py in every form, and on every path of the checks that a correct program takes.
#pragma once

#include "scenario.h"

#include <cuda.h>
#include <gpubounds.h>

struct Node {
  Node *next;
  int value;
};

enum { BLOCK = 128, THREADS = 64 * BLOCK, LISTS = 64 };

// The three arrays after `bucket` are indexed from `shift` on.
#define PARAMETERS int *out, const int *bucket, Node *const *heads, const int *links, const int *values, int shift
#define BEGIN                                                                                                          \
  __shared__ volatile int tile[BLOCK];                                                                                 \
  const int t = threadIdx.x, g = blockIdx.x * BLOCK + t;                                                               \
  int sum = 0
#define END out[g] = sum

// Unoptimised code does not reconverge by itself, even unchecked.
#ifdef __OPTIMIZE__
#define LOCKSTEP
#else
#define LOCKSTEP __syncwarp()
#endif

// It calls itself, and so is not inlined.
#define WALK(name)                                                                                                     \
  int name(const Node *q) { return !q ? 0 : q->value % 8 ? name(q->next) * 3 % 101 + 1 : q->value; }
static __device__ WALK(walk) static __device__ GPUBOUNDS_UNCHECKED WALK(walk_unchecked)

    // The runtime knows no block for memory whose address only kernels have seen.
    static __device__ Node hidden_nodes[LISTS];
static __global__ void link_nodes(Node *nodes, Node **heads) {
  Node *own = (nodes ? nodes : hidden_nodes) + threadIdx.x;
  *own = {threadIdx.x ? own - 1 : nullptr, int(threadIdx.x)};
  heads[threadIdx.x] = own;
}

// Hides from the runtime which block the result was derived from.
template <class T> T *shifted(T *pointer, int shift, bool is_hidden) {
  if (!is_hidden) return pointer - shift;
  const volatile double address = double(uintptr_t(pointer));
  return reinterpret_cast<T *>(uintptr_t(address - double(shift * sizeof(T))));
}

struct Way {
  const char *name;
  int shift;
  bool hides_shift, hides_nodes, runs_entry;
};

using Kernel = void (*)(PARAMETERS);

inline std::vector<int> results_of(Kernel kernel, Way way) {
  std::vector<int> buckets(THREADS), links(LISTS), values(LISTS);
  for (int i = 0; i < THREADS; ++i) buckets[i] = i * 37 % LISTS + way.shift;
  for (int i = 0; i < LISTS; ++i) links[i] = i * 7 / 8 + way.shift, values[i] = i * i % 7;
  Buffer<int> out(THREADS), bucket(buckets), before(1 << 16), own_links(links), own_values(values);
  Buffer<Node *> heads(LISTS);
  Buffer<Node> nodes(LISTS);
  link_nodes<<<1, LISTS>>>(way.hides_nodes ? nullptr : nodes.data, heads);
  Node **from_heads = shifted(heads.data, way.shift, way.hides_shift);
  int *from_links = shifted(own_links.data, way.shift, way.hides_shift);
  int *from_values = shifted(own_values.data, way.shift, way.hides_shift);
  if (way.runs_entry) { // The runtime does not redirect this call.
    void *arguments[] = {&out.data, &bucket.data, &from_heads, &from_links, &from_values, &way.shift};
    const CUlaunchConfig config = {THREADS / BLOCK, 1, 1, BLOCK, 1, 1};
    CUfunction function = nullptr;
    OK(cudaGetFuncBySymbol(&function, reinterpret_cast<void *>(kernel)));
    REQUIRE(!cuLaunchKernelEx(&config, function, arguments, nullptr));
  } else {
    kernel<<<THREADS / BLOCK, BLOCK>>>(out, bucket, from_heads, from_links, from_values, way.shift);
  }
  return out.read();
}

inline bool compare_forms(int number, Kernel checked, Kernel unchecked) {
  static const Way ways[] = {{"twin", 0, false, false, false},
                             {"twin on unknown memory", 0, false, true, false},
                             {"entry", 0, false, false, true},
                             {"entry on unknown memory", 0, false, true, true},
                             {"one-based", 1, false, false, false},
                             {"one-based, with no note", 1, true, false, false},
                             {"shifted into other blocks", 1000, false, false, true},
                             {"shifted into other blocks, with no note", 1000, true, false, true}};
  const std::vector<int> expected = results_of(unchecked, ways[0]);
  bool equal = true;
  for (const Way &way : ways) {
    if (results_of(checked, way) == expected) continue;
    std::fprintf(stderr, "kernel%d differs: %s\n", number, way.name);
    equal = false;
  }
  return equal;
}
