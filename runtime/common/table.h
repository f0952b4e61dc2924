// The device's table of blocks: a two-level directory of granules, each with an immutable sorted leaf.
// Links are offsets from the table's start, so the host's copy and the device's read alike.
#pragma once

#include "object.h"

enum {
  TABLE_ADDRESS_BITS = 48,
  TABLE_REGION_BITS = 32,
  TABLE_GRANULE_BITS = 18,
  TABLE_REGIONS = 1 << (TABLE_ADDRESS_BITS - TABLE_REGION_BITS),
  TABLE_GRANULES_PER_REGION = 1 << (TABLE_REGION_BITS - TABLE_GRANULE_BITS),
  TABLE_SHORTCUTS = 1 << 14,
  // A link to a leaf keeps the log2 of its cell size in these low bits.
  TABLE_LEAF_ALIGNMENT = 32,
};

typedef struct {
  _Alignas(16) uint64_t base;
  uint64_t size;
} TableShortcut;

typedef struct {
  uint32_t regions[TABLE_REGIONS];
  // Live blocks by their first address, which is what most stored pointers hold. A block may be missing here.
  TableShortcut shortcuts[TABLE_SHORTCUTS];
} Table;

// Blocks start at multiples of 512 bytes, and large ones at multiples of 2 MiB. Neighbours get different
// slots.
static inline uint32_t table_shortcut(uint64_t address) {
  return (((uint32_t)address >> 9) + ((uint32_t)address >> 23)) % TABLE_SHORTCUTS;
}

typedef struct {
  uint32_t leaves[TABLE_GRANULES_PER_REGION];
} TableRegion;

// A leaf is an array of cells, each the link to the first Object that ends after the cell's start.
// The objects are followed by one whose base and limit are UINT64_MAX.
typedef uint32_t TableCell;

// The first object in the granule of `address` whose limit is above it, or null.
static inline const Object *table_seek(const Table *table, uint64_t address) {
  const char *start = (const char *)table;
  if (address >> TABLE_ADDRESS_BITS) return 0;
  uint32_t region = table->regions[address >> TABLE_REGION_BITS];
  if (!region) return 0;
  uint32_t leaf = ((const TableRegion *)(start + region))->leaves[(uint32_t)address >> TABLE_GRANULE_BITS];
  if (!leaf) return 0;
  uint32_t cell_bits = leaf % TABLE_LEAF_ALIGNMENT;
  uint32_t cell = ((uint32_t)address & ((1U << TABLE_GRANULE_BITS) - 1)) >> cell_bits;
  const Object *object = (const Object *)(start + ((const TableCell *)(start + leaf - cell_bits))[cell]);
  while (object->limit <= address) ++object;
  return object;
}
