#include "slices.h"

#include "common/array.h"
#include "device_state.h"
#include "hooks.h"
#include "quarantine.h"
#include "strangers.h"

void add_slice(uint64_t start, uint64_t size, const Trace *allocation) {
  bool ignored = false;
  if (!size || !driver_load()) return;
  identify_argument(start, true, &ignored);
  const Block *parent = block_at(start);
  if (!parent || is_freed(parent) || !object_holds(parent->object, start, size)) return;
  const Block *old = slice_or_block_at(start);
  bool keeps_bounds = old->source == SOURCE_SLICE && old->object.base == start && old->object.size == size;
  Block **overlapped = keeps_bounds ? NULL : slices_between(start, start + size);
  if (overlapped) hold_next_table();
  arrfree(overlapped);
  blocks_add((Block){.object = {start, size, start + size, OBJECT_BLOCK, SPACE_GLOBAL},
                     .source = SOURCE_SLICE,
                     .allocation = allocation});
}

// A caching allocator takes a slice back while kernels that use it are still queued, so those that read the
// table must end before it shows the change.
static void mark_freed(Block *slice, const Trace *release) {
  hold_next_table();
  slice->release = release;
  slice->object.kind = OBJECT_FREED_BLOCK;
  blocks_changed(slice);
}

void free_slice(uint64_t start, const Trace *release) {
  Block *slice = slice_or_block_at(start);
  if (slice && slice->source == SOURCE_SLICE && slice->object.base == start && !is_freed(slice))
    mark_freed(slice, release);
}

void free_slices_between(uint64_t start, uint64_t end, const Trace *release) {
  Block **slices = slices_between(start, end);
  FOR_EACH(slice, slices) {
    if (!release)
      blocks_remove(*slice);
    else if (!is_freed(*slice))
      mark_freed(*slice, release);
  }
  arrfree(slices);
}

typedef struct {
  uint64_t start;
  size_t size;
} SliceArguments;

static void on_allocated(Call *call) {
  add_slice(ARGUMENTS(call, SliceArguments)->start, ARGUMENTS(call, SliceArguments)->size, trace_of(call));
}
static void on_freed(Call *call) { free_slice(ARGUMENTS(call, SliceArguments)->start, trace_of(call)); }
static int succeed(void) { return 0; }

const Hooks slice_hooks[] = {
    {"gpuboundsSliceAllocated", .after = on_allocated, REPLACED_BY(succeed)},
    {"gpuboundsSliceFreed", .after = on_freed, REPLACED_BY(succeed)},
    {0},
};
