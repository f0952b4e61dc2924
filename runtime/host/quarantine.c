#include "quarantine.h"

#include "common/array.h"
#include "ordering.h"

// A block may be used again after half of the limit, so that one of a fitting size is nearly always due.
enum { FREED_BLOCK_LIMIT = 2048, HELD_SHARE_OF_MEMORY = 256 };
enum { CLASS_BITS = 4, CLASSES_PER_DOUBLING = 1 << CLASS_BITS, SIZE_CLASSES = 64 * CLASSES_PER_DOUBLING };

typedef struct {
  Context *context;
  CUevent event;
} PendingFree;

// cuMemFree waits for the whole device, which a stream-ordered free must not do. So such frees have a
// queue of their own, and only ever evict from that.
typedef struct {
  TAILQ_HEAD(BlockList, Block) blocks;
  struct BlockList held[SIZE_CLASSES]; // By their capacity.
  size_t count;
  uint64_t bytes_held;
  uint64_t frees, bytes_freed; // Since the start.
} Queue;

static Queue plain = {.blocks = TAILQ_HEAD_INITIALIZER(plain.blocks)};
static Queue pooled = {.blocks = TAILQ_HEAD_INITIALIZER(pooled.blocks)};
static size_t unsettled_count;
// Frees whose memory has been handed out again, while kernels that need the old bounds may not have run.
static PendingFree *overtaken;

uint64_t held_bytes(void) { return plain.bytes_held + pooled.bytes_held; }
static Queue *queue_for(Source source) { return source == SOURCE_POOL ? &pooled : &plain; }
static uint64_t capacity(const Block *block) { return block->object.limit - block->object.base; }
static uint64_t footprint(const Block *block) { return capacity(block) + block->waste; }

// The logarithm, and the bits after the first.
static unsigned class_of(uint64_t bytes) {
  unsigned shift = 63 - CLASS_BITS - __builtin_clzll(bytes | CLASSES_PER_DOUBLING);
  return shift * CLASSES_PER_DOUBLING + (bytes >> shift);
}

static struct BlockList *held_alike(const Block *block) {
  struct BlockList *list = &queue_for(block->source)->held[class_of(capacity(block))];
  if (!list->tqh_last) TAILQ_INIT(list);
  return list;
}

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

static void drop_event(Block *block) {
  arrput(block->context->spare_events, block->pending);
  block->pending = NULL;
}

// Returns whether the free has taken effect.
static bool settle(Block *block) {
  if (!block->pending) return true;
  if (!event_has_happened(block->context, block->pending)) return false;
  show_as_freed(block);
  drop_event(block);
  return true;
}

static void settle_newest(const Queue *queue, size_t *left) {
  for (Block *block = TAILQ_LAST(&queue->blocks, BlockList); block && *left;
       block = TAILQ_PREV(block, BlockList, in_freed_queue)) {
    if (!object_is_live(block->object)) continue;
    --*left;
    settle(block);
  }
}

void settle_frees(void) {
  FOR_EACH(each, overtaken) finish_event(each->context, each->event);
  arrfree(overtaken);
  size_t left = unsettled_count;
  settle_newest(&pooled, &left);
  settle_newest(&plain, &left);
}

static void start_holding(Block *block) {
  Queue *queue = queue_for(block->source);
  block->frees_before = queue->frees++;
  block->bytes_freed_before = queue->bytes_freed;
  queue->bytes_freed += footprint(block);
  queue->bytes_held += footprint(block);
  struct BlockList *list = held_alike(block);
  TAILQ_INSERT_TAIL(list, block, in_size_class);
  block->is_held = true;
}

static void stop_holding(Block *block) {
  if (!block->is_held) return;
  queue_for(block->source)->bytes_held -= footprint(block);
  struct BlockList *list = held_alike(block);
  TAILQ_REMOVE(list, block, in_size_class);
  block->is_held = false;
}

static void give_back(Block *block) {
  if (!block->is_held) return;
  await_free(block);
  stop_holding(block);
  context_enter(block->context);
  if (block->source == SOURCE_PINNED)
    driver.cuMemFreeHost((void *)block->object.base);
  else if (block->source == SOURCE_POOL)
    driver.cuMemFreeAsync(block->object.base, block->context->stream);
  else
    driver.cuMemFree(block->object.base);
  context_leave();
}

static void leave_queue(Block *block) {
  stop_holding(block);
  TAILQ_REMOVE(&queue_for(block->source)->blocks, block, in_freed_queue);
  --queue_for(block->source)->count;
  block->release = NULL;
}

void quarantine_forget(Block *block, const Block *replacement) {
  if (!is_freed(block) || block->source == SOURCE_SLICE) return;
  bool is_unsettled = block->pending && object_is_live(block->object);
  bool keeps_bounds = replacement && replacement->object.base == block->object.base &&
                      replacement->object.size == block->object.size;
  unsettled_count -= is_unsettled;
  if (is_unsettled && !keeps_bounds)
    arrput(overtaken, ((PendingFree){block->context, block->pending}));
  else if (block->pending)
    drop_event(block);
  leave_queue(block);
}

static uint64_t held_limit(const Context *context) { return context->memory_size / HELD_SHARE_OF_MEMORY; }

static void evict(Queue *queue, const Context *context, const Block *spared) {
  for (Block *block = TAILQ_FIRST(&queue->blocks), *next = NULL; block != spared; block = next) {
    next = TAILQ_NEXT(block, in_freed_queue);
    bool is_crowded = queue->count > FREED_BLOCK_LIMIT;
    if (!is_crowded && queue->bytes_held <= held_limit(context)) return;
    give_back(block);
    if (is_crowded) blocks_remove(block);
  }
}

static bool any_table_readers(void) {
  FOR_EACH(context, all_contexts())
    if ((*context)->has_table_readers) return true;
  return false;
}

void quarantine_add(Block *block, const Trace *release, CUevent pending, bool hold) {
  block->release = release;
  if (hold) start_holding(block);
  if (!pending || !any_table_readers())
    show_as_freed(block);
  else
    blocks_changed(block);
  block->pending = pending;
  unsettled_count += object_is_live(block->object);
  Queue *queue = queue_for(block->source);
  TAILQ_INSERT_TAIL(&queue->blocks, block, in_freed_queue);
  ++queue->count;
  // The newest block stays whatever its size, so that the next allocation gets another address.
  if (!any_capture_is_open()) evict(queue, block->context, block);
}

void trim_quarantine(const Context *context) {
  if (!any_capture_is_open()) evict(&plain, context, NULL);
}

static void give_back_all(const Queue *queue) {
  for (Block *block = TAILQ_FIRST(&queue->blocks); block && queue->bytes_held;
       block = TAILQ_NEXT(block, in_freed_queue))
    give_back(block);
}

bool release_held_blocks(void) {
  bool had_any = held_bytes();
  give_back_all(&plain);
  give_back_all(&pooled);
  // A pool only counts memory as free once the stream has come to it.
  FOR_EACH(context, had_any ? all_contexts() : NULL)
    if (!(*context)->is_gone && (*context)->spare_events) driver.cuStreamSynchronize((*context)->stream);
  return had_any;
}

// Whether the block has been held for nearly as long as it could be.
static bool is_due(const Block *block) {
  const Queue *queue = queue_for(block->source);
  uint64_t age = queue->frees - block->frees_before;
  uint64_t bytes_since = queue->bytes_freed - block->bytes_freed_before;
  return age > FREED_BLOCK_LIMIT / 2 ||
         (age > 1 && bytes_since + footprint(block) > held_limit(block->context) / 8 * 7);
}

Block *recycle_block(const Context *context, Source source, uint64_t size, uint64_t flavour,
                     uint64_t stream) {
  enum { CANDIDATE_LIMIT = 8 };
  for (unsigned kind = class_of(size); kind < class_of(2 * size); ++kind) {
    Block *block = TAILQ_FIRST(&queue_for(source)->held[kind]);
    for (int tried = 0; block && tried < CANDIDATE_LIMIT && is_due(block);
         ++tried, block = TAILQ_NEXT(block, in_size_class)) {
      if (block->context != context || block->source != source || block->flavour != flavour) continue;
      if (capacity(block) < size) continue;
      // Asking the driver costs as much as a launch, and the stream that freed the block keeps its own order.
      bool is_in_order = block->free_stream == stream && !object_is_live(block->object);
      if (!is_in_order && !settle(block)) return NULL;
      if (block->pending) drop_event(block);
      leave_queue(block);
      return block;
    }
  }
  return NULL;
}
