#include "table.h"

#include "common/array.h"
#include "host/context/channel.h"
#include "host/context/progress.h"
#include "host/context/transfers.h"
#include "table_image.h"

#include <sys/param.h>

// Freeing one would wait for the device, so it is kept for a later table.
typedef struct {
  CUdeviceptr memory;
  size_t capacity;
  uint32_t fence; // Kernels may read it until then.
} OldTable;

typedef struct DeviceTable {
  TableImage image;
  size_t capacity;
  OldTable *old;
  uint64_t moves;
  bool hides_bounds; // The next update takes bounds away that queued kernels are to be held to.
} DeviceTable;

uint64_t table_moves(Context *context) { return PART_OF(context, table)->moves; }

void invalidate_tables(AddressRange addresses) {
  FOR_EACH(context, living_contexts())
    if ((*context)->table) table_image_invalidate(&(*context)->table->image, addresses);
}

static OldTable find_room(Context *context, size_t capacity) {
  DeviceTable *table = context->table;
  for (ptrdiff_t i = 0; i < arrlen(table->old); ++i) {
    OldTable old = table->old[i];
    if (old.capacity < capacity || !readers_have_passed(context, old.fence)) continue;
    arrdel(table->old, i);
    return old;
  }
  size_t ample = PAGE_BYTES;
  while (ample < capacity) ample *= 2;
  return (OldTable){.memory = allocate_on_device(context, ample, 0), .capacity = ample};
}

static bool move_table(Context *context) {
  DeviceTable *table = context->table;
  OldTable room = find_room(context, table->image.capacity);
  table->image.needs_rebuild = !room.memory;
  if (!room.memory) return false;
  OldTable old = {(CUdeviceptr)context->header.table, table->capacity, fence_after_readers(context).value};
  if (old.memory) arrput(table->old, old);
  context->header.table = (const Table *)room.memory;
  table->capacity = room.capacity;
  ++table->moves;
  return true;
}

bool publish_table(Context *context) {
  TableImage *image = &PART_OF(context, table)->image;
  if (!table_image_is_stale(image)) return true;
  // A launch that is likely to fault would be judged by a later block's bounds.
  if (context->table->hides_bounds && !(work_in_flight(context) & WORK_MAY_WAIT))
    work_ends_soon(context, WORK_IS_SUSPECT);
  context->table->hides_bounds = false;
  image->viewer = context->bit;
  TableUpdate update = table_image_update(image);
  if (update.is_rebuilt && !move_table(context)) return false;
  CUdeviceptr table = (CUdeviceptr)context->header.table;
  send_to_device(context, table + update.appended.start, image->bytes + update.appended.start,
                 update.appended.size);
  FOR_EACH(link, update.links)
    send_to_device(context, table + link->start, image->bytes + link->start, link->size);
  if (update.is_rebuilt) send_header(context);
  arrfree(update.links);
  return true;
}

void publish_to_running_kernels(bool is_stream_ordered) {
  FOR_EACH(each, living_contexts()) {
    Context *context = *each;
    unsigned work = context->header.table ? work_in_flight(context) : 0;
    if (!(work & WORK_READS_TABLE) || (is_stream_ordered && !(work & (WORK_MAY_WAIT | WORK_IS_UNSEEN))))
      continue;
    if (!publish_table(context) || finish_transfers(context)) continue;
    __atomic_store_n(&context->log->late_updates, ++context->header.late_updates, __ATOMIC_SEQ_CST);
    send_header(context);
  }
}

static void fence_block(Block *block, Context *home, CUstream stream) {
  Fence fence = {0};
  block->fenced = block->unsettled = 0;
  FOR_EACH(each, living_contexts()) {
    Context *context = *each;
    if (context == home) {
      fence = stream ? fence_in_stream(context, stream) : fence_after_readers(context);
      block->fenced = context->bit;
    } else if (!(block->barred & context->bit) && work_in_flight(context) & WORK_READS_TABLE) {
      block->unsettled |= context->bit;
    }
  }
  block->object.timeline = fence.timeline | (fence.timeline && block->reshaping ? IS_RESHAPED : 0);
  block->object.fence = fence.value;
}

void fence_free(Block *block, Context *home, CUstream stream) {
  if (block->reshaping && !block->unsettled && home && block->fenced == home->bit &&
      readers_have_passed(home, block->reshaping))
    block->reshaping = 0;
  fence_block(block, home, stream);
}

// With no readers at home the fence is zero, but other contexts may have some.
void fence_reshaping(Block *block, Context *home, CUstream stream) {
  block->reshaping = home ? MAX(fence_after_readers(home).value, 1) : 1;
  fence_block(block, home, stream);
  if (!block->object.timeline && !block->unsettled) block->reshaping = 0;
  if (block->object.timeline) PART_OF(home, table)->hides_bounds = true;
}

void free_table_image(Context *context) {
  if (context->table) table_image_free(&context->table->image);
}
