#include "slices.h"

#include "common/array.h"
#include "host/driver/sight.h"
#include "identify.h"
#include "table.h"

// A caching allocator changes its slices while kernels that use the old ones are still queued.
static void fence_slice(Block *slice, void (*fence)(Block *block, Context *home, CUstream stream)) {
  const Block *parent = block_at(slice->object.base);
  slice->barred = parent->barred;
  fence(slice, parent->context ? parent->context : current_context(), NULL);
  slice->barred = 0;
}

void add_slice(uint64_t start, uint64_t size, const Trace *allocation) {
  if (!size || !driver_load()) return;
  const Block *parent = block_at(start);
  if (!parent || !object_is_live(parent->object) || parent->source == SOURCE_ADOPTED || !sees_all_calls())
    parent = adopt_block_at(start);
  if (!parent || !object_is_live(parent->object) || !object_holds(parent->object, start, size)) return;
  Block *old = slice_or_block_at(start);
  if (old->source == SOURCE_SLICE && old->object.base == start && old->object.size == size) {
    old->object.kind = OBJECT_BLOCK;
    old->allocation = allocation;
    old->release = NULL;
    blocks_renew(old);
  } else {
    Block slice = {.object = block_object(start, size, 0), .source = SOURCE_SLICE, .allocation = allocation};
    fence_slice(&slice, fence_reshaping);
    blocks_add(slice);
  }
  publish_to_running_kernels(true);
}

static void mark_freed(Block *slice, const Trace *release) {
  fence_slice(slice, fence_free);
  slice->release = release;
  slice->freed_at = blocks_version();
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
