// The annotations of gpubounds.h for allocators.
#include "host/blocks/slices.h"

#include "hooks.h"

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
