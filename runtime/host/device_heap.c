#include "device_heap.h"

#include "common/array.h"
#include "report/errors.h"

#include <stdlib.h>

Heap *create_heap_record(Context *context) {
  driver.cuCtxGetLimit(&context->heap_size, CU_LIMIT_MALLOC_HEAP_SIZE);
  // Room for the padding. If this fails, so do the program's allocations a little earlier.
  driver.cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, context->heap_size + context->heap_size / 2);
  Heap heap = {.cell_count = 2, .start = UINT64_MAX};
  while (heap.cell_count << HEAP_CELL_BITS < context->heap_size + context->heap_size / 2)
    heap.cell_count *= 2;
  size_t block_bytes = heap.cell_count / 2 * sizeof(HeapBlock);
  CUdeviceptr memory =
      allocate_on_device(context, sizeof heap + block_bytes + heap.cell_count * sizeof(uint32_t));
  heap.blocks = (HeapBlock *)(memory + sizeof heap);
  heap.owners = (uint32_t *)(memory + sizeof heap + block_bytes);
  if (memory && copy_to_device(context, memory, &heap, sizeof heap)) return (Heap *)memory;
  report_note("gpubounds has no room for its record of the device heap, so blocks from malloc in kernels are "
              "not checked");
  return NULL;
}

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
    if (!copy_from_device(context, text + length, at + length, sizeof(uint32_t)))
      text[length] = text[length + sizeof(uint32_t) - 1] = '\0';
    length += sizeof(uint32_t);
  }
  return text;
}

static Frame *read_frames(Context *context, CUdeviceptr site_address) {
  Frame *frames = NULL;
  Site site = {0};
  SourceFrame frame;
  copy_from_device(context, &site, site_address, sizeof site);
  for (CUdeviceptr at = follow_on_device(site_address, offsetof(Site, frame), site.frame);
       at && copy_from_device(context, &frame, at, sizeof frame);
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
      !copy_from_device(context, &heap, (CUdeviceptr)context->header.heap, sizeof heap) || !heap.end)
    return;
  size_t count = heap.cell_count / 2;
  HeapBlock *blocks = calloc(count, sizeof *blocks);
  if (!blocks || !copy_from_device(context, blocks, (CUdeviceptr)heap.blocks, count * sizeof *blocks))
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
