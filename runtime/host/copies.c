// Checks cudaMemcpy, cudaMemset and their relatives against the blocks. Padding would hide these overruns
// from the driver.
#include "api_errors.h"
#include "blocks.h"
#include "hooks.h"
#include "ordering.h"
#include "strangers.h"

#include <cupti.h>

// The positions of a function's arguments, counted from one; zero if it has none such.
// Each of those named here has a word to itself.
#define LAYOUT(target, source, width, height, target_pitch, source_pitch, element_size, stream)              \
  .variant = (target) | (source) << 4 | (width) << 8 | (height) << 12 | (target_pitch) << 16 |               \
             (source_pitch) << 20 | (element_size) << 24 | (unsigned)(stream) << 28
enum { TARGET, SOURCE, WIDTH, HEIGHT, TARGET_PITCH, SOURCE_PITCH, ELEMENT_SIZE, STREAM };

static unsigned layout_field(const Call *call, int field) { return call->hooks->variant >> 4 * field & 0xf; }

static uint64_t argument(const Call *call, int field, uint64_t otherwise) {
  unsigned position = layout_field(call, field);
  return position ? ARGUMENTS(call, uint64_t)[position - 1] : otherwise;
}

// The bytes from the first to the last of `rows` rows. It saturates.
static uint64_t extent_of(uint64_t width, uint64_t rows, uint64_t pitch) {
  uint64_t extent = 0;
  if (!width || !rows) return 0;
  return __builtin_mul_overflow(rows - 1, pitch, &extent) || __builtin_add_overflow(extent, width, &extent)
             ? UINT64_MAX
             : extent;
}

static void check_range(Call *call, uint64_t pointer, uint64_t offset, uint64_t size, uint32_t flags) {
  Block *block = size ? block_at(pointer) : NULL;
  if (!block || block->source == SOURCE_WILD) return;
  // A pool's owner may fill or copy all of it at once.
  const Block *slice = pointer == block->object.base ? block : slice_or_block_at(pointer);
  if (!is_freed(slice) && object_holds(slice->object, pointer + offset, size)) return;
  if (!confirm_block(block)) return;
  // A registered range is part of a host buffer of any size, and a freed address may have become host memory.
  if (block->source == SOURCE_REGISTERED || (is_freed(block) && !block->is_held && is_host_readable(pointer)))
    return;
  Object object = slice->object;
  if (is_freed(slice)) object.kind = OBJECT_FREED_BLOCK;
  report_misuse(call, (Error){.kind = is_freed(slice) ? FAULT_USE_AFTER_FREE : FAULT_OUT_OF_BOUNDS,
                              .address = pointer + offset,
                              .size = size,
                              .flags = flags,
                              .object = object,
                              .allocation = slice->allocation,
                              .release = slice->release});
  call->is_refused |= slice == block;
}

static void before_copy(Call *call) {
  uint64_t width = argument(call, WIDTH, 0) * layout_field(call, ELEMENT_SIZE);
  uint64_t rows = argument(call, HEIGHT, 1);
  check_range(call, argument(call, SOURCE, 0), 0, extent_of(width, rows, argument(call, SOURCE_PITCH, 0)), 0);
  check_range(call, argument(call, TARGET, 0), 0, extent_of(width, rows, argument(call, TARGET_PITCH, 0)),
              SITE_WRITES);
}

static void after_copy(Call *call) {
  CUstream stream = stream_of(call, (CUstream)argument(call, STREAM, 0));
  if (call->hooks->flags & HOOK_WAITS)
    note_stream_synchronized(stream);
  else
    note_stream_work(stream);
}

static void check_volume(Call *call, struct cudaPitchedPtr memory, struct cudaPos start,
                         struct cudaExtent extent, uint32_t flags) {
  uint64_t slice = extent_of(extent.width, extent.height, memory.pitch);
  check_range(call, (uintptr_t)memory.ptr, (start.z * memory.ysize + start.y) * memory.pitch + start.x,
              extent_of(slice, extent.depth, memory.ysize * memory.pitch), flags);
}

// With an array on either side the width counts its elements, so it is at least that many bytes.
static void before_copy_3d(Call *call) {
  const struct cudaMemcpy3DParms *copy = ARGUMENTS(call, cudaMemcpy3D_v3020_params)->p;
  if (!copy) return;
  check_volume(call, copy->srcPtr, copy->srcPos, copy->extent, 0);
  check_volume(call, copy->dstPtr, copy->dstPos, copy->extent, SITE_WRITES);
}

static void before_set_3d(Call *call) {
  const cudaMemset3D_v3020_params *set = call->arguments;
  check_volume(call, set->pitchedDevPtr, (struct cudaPos){0}, set->extent, SITE_WRITES);
}

#define COPY(...) .before = before_copy, .after = after_copy, LAYOUT(__VA_ARGS__)
#define WAITING_COPY(...) COPY(__VA_ARGS__, 0), .flags = HOOK_WAITS

const Hooks copy_hooks[] = {
    {"cudaMemcpy", WAITING_COPY(1, 2, 3, 0, 0, 0, 1)},
    {"cudaMemcpyAsync", COPY(1, 2, 3, 0, 0, 0, 1, 5)},
    {"cudaMemcpyPeer", WAITING_COPY(1, 3, 5, 0, 0, 0, 1)},
    {"cudaMemcpyPeerAsync", COPY(1, 3, 5, 0, 0, 0, 1, 6)},
    {"cudaMemcpy2D", WAITING_COPY(1, 3, 5, 6, 2, 4, 1)},
    {"cudaMemcpy2DAsync", COPY(1, 3, 5, 6, 2, 4, 1, 8)},
    {"cudaMemcpyToSymbol", WAITING_COPY(0, 2, 3, 0, 0, 0, 1)},
    {"cudaMemcpyToSymbolAsync", COPY(0, 2, 3, 0, 0, 0, 1, 6)},
    {"cudaMemcpyFromSymbol", WAITING_COPY(1, 0, 3, 0, 0, 0, 1)},
    {"cudaMemcpyFromSymbolAsync", COPY(1, 0, 3, 0, 0, 0, 1, 6)},
    {"cudaMemcpy2DToArray", WAITING_COPY(0, 4, 6, 7, 0, 5, 1)},
    {"cudaMemcpy2DToArrayAsync", COPY(0, 4, 6, 7, 0, 5, 1, 9)},
    {"cudaMemcpy2DFromArray", WAITING_COPY(1, 0, 6, 7, 2, 0, 1)},
    {"cudaMemcpy2DFromArrayAsync", COPY(1, 0, 6, 7, 2, 0, 1, 9)},
    {"cudaMemcpyToArray", WAITING_COPY(0, 4, 5, 0, 0, 0, 1)},
    {"cudaMemcpyFromArray", WAITING_COPY(1, 0, 5, 0, 0, 0, 1)},
    {"cudaMemcpy3D", .before = before_copy_3d, .after = after_copy, .flags = HOOK_WAITS},
    {"cudaMemcpy3DAsync", .before = before_copy_3d, .after = after_copy, LAYOUT(0, 0, 0, 0, 0, 0, 0, 2)},
    {"cudaMemset", COPY(1, 0, 3, 0, 0, 0, 1, 0)},
    {"cudaMemsetAsync", COPY(1, 0, 3, 0, 0, 0, 1, 4)},
    {"cudaMemset2D", COPY(1, 0, 4, 5, 2, 0, 1, 0)},
    {"cudaMemset2DAsync", COPY(1, 0, 4, 5, 2, 0, 1, 6)},
    {"cudaMemset3D", .before = before_set_3d},
    {"cudaMemset3DAsync", .before = before_set_3d},
    {"cuMemcpy", WAITING_COPY(1, 2, 3, 0, 0, 0, 1)},
    {"cuMemcpyHtoD", WAITING_COPY(1, 2, 3, 0, 0, 0, 1)},
    {"cuMemcpyDtoH", WAITING_COPY(1, 2, 3, 0, 0, 0, 1)},
    {"cuMemcpyDtoD", WAITING_COPY(1, 2, 3, 0, 0, 0, 1)},
    {"cuMemcpyAsync", COPY(1, 2, 3, 0, 0, 0, 1, 4)},
    {"cuMemcpyHtoDAsync", COPY(1, 2, 3, 0, 0, 0, 1, 4)},
    {"cuMemcpyDtoHAsync", COPY(1, 2, 3, 0, 0, 0, 1, 4)},
    {"cuMemcpyDtoDAsync", COPY(1, 2, 3, 0, 0, 0, 1, 4)},
    {"cuMemsetD8", COPY(1, 0, 3, 0, 0, 0, 1, 0)},
    {"cuMemsetD16", COPY(1, 0, 3, 0, 0, 0, 2, 0)},
    {"cuMemsetD32", COPY(1, 0, 3, 0, 0, 0, 4, 0)},
    {"cuMemsetD8Async", COPY(1, 0, 3, 0, 0, 0, 1, 4)},
    {"cuMemsetD16Async", COPY(1, 0, 3, 0, 0, 0, 2, 4)},
    {"cuMemsetD32Async", COPY(1, 0, 3, 0, 0, 0, 4, 4)},
    {0},
};
