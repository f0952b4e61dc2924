// The bytes that a copy or a memset touches, checked against the blocks. Padding and held blocks would hide
// these faults from the driver. The caller holds the lock.
#pragma once

#include "host/driver/driver.h"
#include "report/error.h"

// From the first byte to the last. A zeroed one touches nothing.
typedef struct {
  uint64_t pointer, offset, size;
} Extent;

typedef struct {
  Extent source, target;
} Copy;

typedef struct {
  uint64_t x, y, z; // The first is in bytes.
} Bytes3;

// A box within rows of `pitch` bytes, of which `height` make a layer. The size saturates.
Extent extent_of_box(uint64_t pointer, uint64_t pitch, uint64_t height, Bytes3 start, Bytes3 box);

Copy copy_of_3d(const CUDA_MEMCPY3D *copy);
Copy copy_of_memset(const CUDA_MEMSET_NODE_PARAMS *set);
// What a node of a graph copies or sets, if anything.
Copy copy_of_node(CUgraphNode node);

typedef enum {
  EXTENT_FITS,
  EXTENT_IS_FAULTY,
  EXTENT_IS_REFUSED, // Also by the driver, if nothing were padded or held.
} ExtentVerdict;

// Describes a fault in `error`. `flags` are those of a Site.
ExtentVerdict judge_extent(Extent extent, uint32_t flags, Error *error);
