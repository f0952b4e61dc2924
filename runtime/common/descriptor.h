// Tensor maps and texture objects, as the host saw them made. Both are opaque, so kernels find one by its
// key.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { TENSOR_MAP_BYTES = 128, RANK_LIMIT = 5 };

typedef struct {
  uint64_t key; // A texture's handle, or the hash of a tensor map. Zero for none.
  uint64_t base;
  uint64_t size; // Of all that it describes.
  uint32_t element_bytes;
  uint32_t rank; // Zero if coordinates do not say which elements are accessed.
  struct {
    uint64_t extent, stride; // In elements, and in bytes.
    uint32_t box, step;      // An access takes each `step`th of `box` elements.
  } dimensions[RANK_LIMIT];
} Descriptor;

// Its top bit sets it apart from handles.
static inline uint64_t tensor_map_key(const void *map) {
  uint64_t key = 0;
  for (unsigned i = 0; i < TENSOR_MAP_BYTES; i += sizeof key) {
    uint64_t part = 0;
    __builtin_memcpy(&part, (const char *)map + i, sizeof part);
    key = (key ^ key >> 29 ^ part) * UINT64_C(0x9e3779b97f4a7c15);
  }
  return key | UINT64_C(1) << 63;
}
