#include "quarantine.h"

#include "common/array.h"

enum { FREED_BLOCK_LIMIT = 1024, HELD_SHARE_OF_MEMORY = 128 };

typedef struct {
  Context *context;
  CUevent event;
} PendingFree;

static TAILQ_HEAD(FreedQueue, Block) freed = TAILQ_HEAD_INITIALIZER(freed);
static size_t freed_count;
static uint64_t bytes_held;
static size_t unsettled_count;
// Frees whose memory has been handed out again, while kernels that need the old bounds may not have run.
static PendingFree *overtaken;

uint64_t held_bytes(void) { return bytes_held; }
static uint64_t footprint(const Block *block) { return block->object.limit - block->object.base + block->waste; }

static void finish_event(Context *context, CUevent event) {
  if (context->is_gone) return;
  context_enter(context);
  driver.cuEventSynchronize(event);
  context_leave();
  arrput(context->spare_events, event);
}

static void show_as_freed(Block *block) {
  if (!object_is_live(block->object)) return;
  unsettled_count -= block->pending != NULL;
  block->object.kind = OBJECT_FREED_BLOCK;
  blocks_changed(block);
}

void await_free(Block *block) {
  if (!block->pending) return;
  finish_event(block->context, block->pending);
  show_as_freed(block);
  block->pending = NULL;
}

// Returns whether the free has taken effect.
static bool settle(Block *block) {
  if (!block->pending) return true;
  if (!event_has_happened(block->context, block->pending)) return false;
  show_as_freed(block);
  arrput(block->context->spare_events, block->pending);
  block->pending = NULL;
  return true;
}

void settle_frees(void) {
  FOR_EACH(each, overtaken) finish_event(each->context, each->event);
  arrfree(overtaken);
  size_t left = unsettled_count;
  for (Block *block = TAILQ_LAST(&freed, FreedQueue); block && left; block = TAILQ_PREV(block, FreedQueue, in_freed_queue)) {
    if (!object_is_live(block->object)) continue;
    --left;
    settle(block);
  }
}

static void stop_holding(Block *block) {
  bytes_held -= block->is_held ? footprint(block) : 0;
  block->is_held = false;
}

static void give_back(Block *block) {
  if (!block->is_held) return;
  await_free(block);
  stop_holding(block);
  context_enter(block->context);
  if (block->source == SOURCE_PINNED) driver.cuMemFreeHost((void *)block->object.base);
  else if (block->source == SOURCE_POOL) driver.cuMemFreeAsync(block->object.base, block->context->stream);
  else driver.cuMemFree(block->object.base);
  if (block->source == SOURCE_POOL) driver.cuStreamSynchronize(block->context->stream);
  context_leave();
}

static void leave_queue(Block *block) {
  stop_holding(block);
  TAILQ_REMOVE(&freed, block, in_freed_queue);
  --freed_count;
  block->release = NULL;
}

void quarantine_forget(Block *block, const Block *replacement) {
  if (!is_freed(block) || block->source == SOURCE_SLICE) return;
  bool is_unsettled = block->pending && object_is_live(block->object);
  bool keeps_bounds = replacement && replacement->object.base == block->object.base && replacement->object.size == block->object.size;
  unsettled_count -= is_unsettled;
  if (is_unsettled && !keeps_bounds) arrput(overtaken, ((PendingFree){block->context, block->pending}));
  else if (block->pending) arrput(block->context->spare_events, block->pending);
  leave_queue(block);
}

static uint64_t held_limit(const Context *context) { return context->memory_size / HELD_SHARE_OF_MEMORY; }

// cuMemFree waits for the whole device, which a stream-ordered free must not do.
static bool may_give_back(const Block *block, const Block *newest) { return !block->is_held || block->source == SOURCE_POOL || !newest->pending; }

// The newest block stays whatever its size, so that the next allocation gets another address.
static void evict_beyond_limits(const Block *newest) {
  for (Block *block = TAILQ_FIRST(&freed), *next = NULL; block != newest; block = next) {
    next = TAILQ_NEXT(block, in_freed_queue);
    bool is_crowded = freed_count > FREED_BLOCK_LIMIT;
    if (!is_crowded && bytes_held <= held_limit(newest->context)) return;
    if (may_give_back(block, newest)) give_back(block);
    if (is_crowded && !block->is_held) blocks_remove(block);
  }
}

static bool any_table_readers(void) {
  FOR_EACH(context, all_contexts())
    if ((*context)->has_table_readers) return true;
  return false;
}

void quarantine_add(Block *block, const Trace *release, CUevent pending, bool hold) {
  block->release = release;
  block->is_held = hold;
  if (!pending || !any_table_readers()) show_as_freed(block);
  else blocks_changed(block);
  block->pending = pending;
  unsettled_count += object_is_live(block->object);
  bytes_held += hold ? footprint(block) : 0;
  TAILQ_INSERT_TAIL(&freed, block, in_freed_queue);
  ++freed_count;
  evict_beyond_limits(block);
}

bool release_held_blocks(void) {
  bool had_any = bytes_held;
  for (Block *block = TAILQ_FIRST(&freed); block && bytes_held; block = TAILQ_NEXT(block, in_freed_queue)) give_back(block);
  return had_any;
}

Block *recycle_block(const Context *context, Source source, uint64_t size, uint64_t flavour) {
  enum { CANDIDATE_LIMIT = 32, SLACK_BYTES = 4096 };
  bool is_full = freed_count >= FREED_BLOCK_LIMIT || bytes_held + size > held_limit(context);
  Block *block = is_full ? TAILQ_FIRST(&freed) : NULL;
  for (int tried = 0; block && block != TAILQ_LAST(&freed, FreedQueue) && tried < CANDIDATE_LIMIT; ++tried, block = TAILQ_NEXT(block, in_freed_queue)) {
    if (!block->is_held || block->context != context || block->source != source || block->flavour != flavour) continue;
    uint64_t capacity = block->object.limit - block->object.base;
    if (capacity < size || capacity > 2 * size + SLACK_BYTES) continue;
    if (!settle(block)) return NULL;
    leave_queue(block);
    return block;
  }
  return NULL;
}
