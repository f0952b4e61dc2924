// Builds the device's table in host memory. No CUDA here.
// Leaves are only ever appended, so a running kernel sees each granule either as it was or as it is.
#pragma once

#include "common/channel.h"

// A zeroed image is stale, and becomes valid with its first update.
typedef struct {
  uint64_t viewer; // The bit of its context.
  char *bytes;
  size_t used, capacity;
  AddressRange *stale;
  bool needs_rebuild;
} TableImage;

void table_image_invalidate(TableImage *image, AddressRange addresses);
static inline bool table_image_is_stale(const TableImage *image) {
  return !image->bytes || image->needs_rebuild || image->stale;
}

// The bytes that an update changed.
typedef struct {
  bool is_rebuilt;       // Then it is a new table, which must not overwrite the old one.
  AddressRange appended; // To be copied before the links that lead to it.
  AddressRange *links;   // A new array.
} TableUpdate;

TableUpdate table_image_update(TableImage *image);
void table_image_free(TableImage *image);
