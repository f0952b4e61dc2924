// The indices at which an access stays inside an object.
#pragma once

#include "plan.h"

// An index is inside if `index - first < count`, without a sign and in the index's own width.
typedef struct {
  uint64_t first, count;
} IndexRange;

// For an object of `size` bytes that starts `start` bytes from the root. The count is zero if no index is
// inside, or if all are: neither can be told by that comparison and its note of a fault.
static inline IndexRange indices_inside(PlanWindow window, int64_t start, uint64_t size) {
  if (size < window.width) return (IndexRange){0};
  Range bytes = {start - window.offset, start - window.offset + (int64_t)(size - window.width)};
  Range indices = range_apply(RANGE_FACTOR, bytes, range_of(window.stride));
  if (window.index == INDEX_SIGNED_32)
    indices = range_apply(RANGE_MEET, indices, (Range){INT32_MIN, INT32_MAX});
  if (window.index == INDEX_UNSIGNED_32) indices = range_apply(RANGE_MEET, indices, (Range){0, UINT32_MAX});
  uint64_t count = range_is_empty(indices) ? 0 : (uint64_t)indices.hi - indices.lo + 1;
  return (IndexRange){indices.lo, window.index != INDEX_64 && count > UINT32_MAX ? 0 : count};
}
