// Tensor maps, textures and surfaces, as the host saw them made. All are opaque, so kernels find one by its
// key.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { TENSOR_MAP_BYTES = 128, RANK_LIMIT = 5, SMALLEST_BOX_BYTES = 16 };

typedef enum { DESCRIPTOR_TENSOR_MAP, DESCRIPTOR_TEXTURE, DESCRIPTOR_SURFACE } DescriptorKind;

typedef struct {
  uint64_t key; // Zero for none.
  uint64_t base;
  uint64_t size; // Of all that it describes.
  uint32_t element_bytes;
  uint32_t rank; // Zero if coordinates do not say which elements are accessed.
  struct {
    uint64_t extent, stride; // In elements, and in bytes.
    uint32_t box, step;      // An access takes each `step`th of `box` elements.
  } dimensions[RANK_LIMIT];
  bool is_over_array, array_is_freed; // Then `base` is the array's handle.
} Descriptor;

// What a tensor copy takes in shared memory, at least. The descriptor may be null.
static inline uint32_t box_bytes(const Descriptor *map) {
  if (!map || !map->rank) return SMALLEST_BOX_BYTES;
  uint32_t bytes = map->element_bytes;
  for (uint32_t i = 0; i < map->rank; ++i)
    bytes *= (map->dimensions[i].box + map->dimensions[i].step - 1) / map->dimensions[i].step;
  return bytes;
}

// A texture and a surface may have the same handle.
static inline uint64_t handle_key(uint64_t handle, DescriptorKind kind) {
  return handle | (uint64_t)(kind == DESCRIPTOR_SURFACE) << 62;
}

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
