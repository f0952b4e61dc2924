// A program with a static cudart, a file built without the plugin, and a checked shared library.
#include "scenario.h"

int *allocate_unchecked(size_t count);
void free_unchecked(int *p);
void clear_unchecked(int *p, size_t count);
void choose_device_unchecked(int device);
void launch_unchecked(const void *kernel, int *p, long first);
void launch_in_library(int *p, int i);

SCENARIO(allocated_elsewhere) {
  int *p = allocate_unchecked(4);
  mark<<<1, 5 - fixed>>>(p, 0); // BUG: out-of-bounds
  mark_through<<<1, 5 - fixed>>>(Buffer<int *>({p}), 0); // BUG: out-of-bounds
  free_unchecked(p);
}

SCENARIO(freed_elsewhere) {
  int *p = nullptr;
  Buffer<int> neighbour(4);
  OK(cudaMalloc(&p, 16));
  if (!fixed) free_unchecked(p);
  mark<<<1, 1>>>(p, 0); // BUG: use-after-free
  OK(cudaDeviceSynchronize());
  if (fixed) free_unchecked(p);
}

SCENARIO(misused_elsewhere) {
  Buffer<int> p(4);
  launch_unchecked((void *)mark, p, 4 - fixed); // BUG: out-of-bounds
  OK(cudaDeviceSynchronize());
  clear_unchecked(p, 5 - fixed); // BUG: out-of-bounds
  choose_device_unchecked(fixed ? 0 : 99); // BUG: api-error
  int *kept = allocate_unchecked(4); // BUG: leak
  if (fixed) free_unchecked(kept);
}

SCENARIO(checked_library) {
  Buffer<int> p(4);
  launch_in_library(p, 4 - fixed); // BUG: out-of-bounds
  REQUIRE(p.read()[3] == 7 * fixed);
}

SCENARIO(touching_blocks) {
  int *first = allocate_unchecked(128);
  int *second = allocate_unchecked(128);
  Buffer<int *> end({first + 128}), one_based({second - 1});
  mark<<<1, 128>>>(first + 128, -128);
  mark<<<1, 128>>>(second - 1, 1);
  mark_through<<<1, 128>>>(end, -128);
  mark_through<<<1, 128>>>(one_based, 1);
  OK(cudaDeviceSynchronize());
  free_unchecked(first);
  free_unchecked(second);
}

SCENARIO(address_reused_elsewhere) {
  Buffer<int> neighbour(4);
  Buffer<int *> holder(1);
  for (int count : {4, 100, 8, 120}) {
    int *p = count % 8 ? nullptr : allocate_unchecked(count);
    if (!p) OK(cudaMalloc(&p, count * sizeof(int)));
    OK(cudaMemcpy(holder, &p, sizeof p, cudaMemcpyHostToDevice));
    mark_through<<<1, count>>>(holder, 0);
    mark<<<1, count>>>(p, 0);
    free_unchecked(p);
  }
}
