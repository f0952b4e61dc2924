// The indices at which an access stays inside an object.
#pragma once

#include "plan.h"

// An index is inside if `index - first < count`, without a sign and in the index's own width.
typedef struct {
  uint64_t first, count;
} IndexRange;

// For an object of `size` bytes that starts `start` bytes from the root. If all indices are inside, the count
// may not fit their width.
static inline IndexRange indices_inside(PlanSubscript subscript, int64_t start, uint64_t size) {
  if (size < subscript.width) return (IndexRange){0};
  Range bytes = {start - subscript.offset, start - subscript.offset + (int64_t)(size - subscript.width)};
  Range indices = range_apply(RANGE_FACTOR, bytes, range_of(subscript.stride));
  if (subscript.index == INDEX_SIGNED_32)
    indices = range_apply(RANGE_MEET, indices, (Range){INT32_MIN, INT32_MAX});
  if (subscript.index == INDEX_UNSIGNED_32)
    indices = range_apply(RANGE_MEET, indices, (Range){0, UINT32_MAX});
  uint64_t count = range_is_empty(indices) ? 0 : (uint64_t)indices.hi - indices.lo + 1;
  return (IndexRange){indices.lo, count};
}

static inline bool count_fits(PlanSubscript subscript, IndexRange range) {
  return subscript.index == INDEX_64 || range.count <= UINT32_MAX;
}
