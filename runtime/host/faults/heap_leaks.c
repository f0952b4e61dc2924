#include "heap_leaks.h"

#include "common/array.h"
#include "common/heap_layout.h"
#include "host/context/transfers.h"
#include "host/kernels/sites.h"
#include "report/errors.h"

#include <stdlib.h>

typedef struct HeapLeak {
  const void *key; // The site that allocated.
  Error value;
} HeapLeak;

static Frame *read_frames(Context *context, CUdeviceptr on_device) {
  Site fetched;
  const Site *site = fetch_from_device(context, &fetched, on_device, sizeof fetched)
                         ? find_site(context, fetched.identity, on_device)
                         : NULL;
  return site ? frames_of_site(follow(&site->frame)) : NULL;
}

void read_heap_blocks(Context *context) {
  Heap heap;
  if (!context->header.heap ||
      !fetch_from_device(context, &heap, (CUdeviceptr)context->header.heap, sizeof heap) || !heap.end)
    return;
  size_t count = heap.cell_count / 2;
  HeapBlock *blocks = calloc(count, sizeof *blocks);
  if (!blocks || !fetch_from_device(context, blocks, (CUdeviceptr)heap.blocks, count * sizeof *blocks))
    count = 0;
  for (const HeapBlock *block = blocks; count--; ++block) {
    if (!block->base || block->kind != OBJECT_HEAP_BLOCK) continue;
    const void *site = block->site;
    if (hmgeti(context->heap_leaks, site) < 0) {
      Error leak = {.kind = FAULT_LEAK,
                    .function = "malloc",
                    .address = block->base,
                    .is_on_device = true,
                    .frames = read_frames(context, (CUdeviceptr)site)};
      hmput(context->heap_leaks, site, leak);
    }
    Error *leak = &hmgetp(context->heap_leaks, site)->value;
    leak->size += block->size;
    ++leak->count;
  }
  free(blocks);
}

void report_heap_leaks(Context *context) {
  for (ptrdiff_t i = 0; i < hmlen(context->heap_leaks); ++i) report_error(&context->heap_leaks[i].value);
  hmfree(context->heap_leaks);
}
