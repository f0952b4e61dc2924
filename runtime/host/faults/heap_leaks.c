#include "heap_leaks.h"

#include "common/array.h"
#include "common/heap_layout.h"
#include "host/context/transfers.h"
#include "report/errors.h"

#include <stdlib.h>

typedef struct HeapLeak {
  const void *key; // The site that allocated.
  Error value;
} HeapLeak;

static CUdeviceptr follow_on_device(CUdeviceptr holder, size_t field, Link link) {
  return link ? holder + field + link : 0;
}

// Strings are padded to whole words.
static char *read_text(Context *context, CUdeviceptr at) {
  char *text = NULL;
  size_t length = 0;
  while (at && (!length || text[length - 1])) {
    char *longer = realloc(text, length + sizeof(uint32_t));
    if (!longer) abort();
    text = longer;
    if (!fetch_from_device(context, text + length, at + length, sizeof(uint32_t)))
      text[length] = text[length + sizeof(uint32_t) - 1] = '\0';
    length += sizeof(uint32_t);
  }
  return text;
}

static Frame *read_frames(Context *context, CUdeviceptr site_address) {
  Frame *frames = NULL;
  Site site = {0};
  SourceFrame frame;
  fetch_from_device(context, &site, site_address, sizeof site);
  for (CUdeviceptr at = follow_on_device(site_address, offsetof(Site, frame), site.frame);
       at && fetch_from_device(context, &frame, at, sizeof frame);
       at = follow_on_device(at, offsetof(SourceFrame, caller), frame.caller))
    arrput(frames,
           ((Frame){.function = read_text(
                        context, follow_on_device(at, offsetof(SourceFrame, function), frame.function)),
                    .file = read_text(context, follow_on_device(at, offsetof(SourceFrame, file), frame.file)),
                    .line = frame.line,
                    .column = frame.column,
                    .is_library = frame.is_library}));
  return frames;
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
