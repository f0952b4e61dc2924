#include "quarantine.h"

#include "common/array.h"
#include "host/context/limits.h"
#include "host/context/transfers.h"
#include "host/context/waits.h"
#include "host/driver/sight.h"
#include "pools.h"
#include "table.h"
#include "tombstones.h"

#include <sys/param.h>

// A block may be used again after half of the limit, so that one of a fitting size is nearly always due.
enum { FREED_BLOCK_LIMIT = 2048, HELD_SHARE_OF_MEMORY = 256, TIGHT_SHARE_OF_MEMORY = 32 };
enum { CLASS_BITS = 4, CLASSES_PER_DOUBLING = 1 << CLASS_BITS, SIZE_CLASSES = 64 * CLASSES_PER_DOUBLING };
enum { PADDING_SHARE = 128, PADDING_LIMIT = 64 << 10, WASTE_SHARE_OF_MEMORY = 128 };

typedef struct {
  TAILQ_HEAD(BlockList, Block) blocks;
  struct BlockList held[SIZE_CLASSES]; // By their capacity.
  size_t count;
  uint64_t bytes_held;
  uint64_t frees, bytes_freed; // Since the start.
} Queue;

// cuMemFree waits for the whole device, which a stream-ordered free must not do. So such frees have a
// queue of their own, and only ever evict from that.
typedef struct Quarantine {
  Queue plain, pooled;
  Garbage *spacers; // Of blocks that are gone.
  uint64_t waste;
} Quarantine;

static uint64_t footprint(const Block *block) { return capacity_of(block) + block->waste; }
static uint64_t held_limit(const Context *context) { return context->memory_size / HELD_SHARE_OF_MEMORY; }

static Queue *queue_for(Context *context, Source source) {
  Quarantine *quarantine = PART_OF(context, quarantine);
  Queue *queue = source == SOURCE_POOL ? &quarantine->pooled : &quarantine->plain;
  if (!queue->blocks.tqh_last) TAILQ_INIT(&queue->blocks);
  return queue;
}

static Queue *queue_of(const Block *block) { return queue_for(block->context, block->source); }

// Enough to keep a row of the next matrix, so that `p - row` stays out of this block. The driver rounds
// large blocks up to 2 MiB, so where padding would cost that, there is a budget for it.
uint64_t padding_for(Context *context, uint64_t size) {
  if (!size || size > SIZE_MAX / 2) return 0;
  uint64_t padding = MAX(MIN(size / PADDING_SHARE, PADDING_LIMIT), DISPLACEMENT_LIMIT);
  uint64_t free_of_charge = memory_for(size) - size;
  if (free_of_charge >= DISPLACEMENT_LIMIT) return MIN(padding, free_of_charge);
  return !context || PART_OF(context, quarantine)->waste < context->memory_size / WASTE_SHARE_OF_MEMORY
             ? padding
             : 0;
}

void count_waste(const Block *block) { PART_OF(block->context, quarantine)->waste += block->waste; }

// The logarithm, and the bits after the first.
static unsigned class_of(uint64_t bytes) {
  unsigned shift = 63 - CLASS_BITS - __builtin_clzll(bytes | CLASSES_PER_DOUBLING);
  return shift * CLASSES_PER_DOUBLING + (bytes >> shift);
}

static struct BlockList *held_alike(const Block *block) {
  struct BlockList *list = &queue_of(block)->held[class_of(capacity_of(block))];
  if (!list->tqh_last) TAILQ_INIT(list);
  return list;
}

static void drop_event(Block *block) {
  if (block->pending) release_event(block->context, block->pending);
  block->pending = NULL;
}

static bool has_taken_effect(Block *block) {
  if (block->pending && event_has_happened(block->context, block->pending)) drop_event(block);
  return !block->pending;
}

static void start_holding(Block *block) {
  Queue *queue = queue_of(block);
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
  queue_of(block)->bytes_held -= footprint(block);
  struct BlockList *list = held_alike(block);
  TAILQ_REMOVE(list, block, in_size_class);
  block->is_held = false;
}

// What the block took besides its own bytes goes with its memory.
static void give_up_extras(Block *block) {
  if (!block->waste && !block->spacer) return;
  Quarantine *quarantine = PART_OF(block->context, quarantine);
  quarantine->waste -= MIN(block->waste, quarantine->waste);
  if (block->spacer) arrput(quarantine->spacers, ((Garbage){block->context, block->spacer, false}));
  block->waste = block->spacer = 0;
}

static void leave_queue(Block *block) {
  stop_holding(block);
  drop_event(block);
  TAILQ_REMOVE(&queue_of(block)->blocks, block, in_freed_queue);
  --queue_of(block)->count;
  block->release = NULL;
  block->free_stream = 0;
}

void quarantine_forget(Block *block) {
  if (block->source >= SOURCE_SLICE) return;
  clear_tombstone(block);
  if (is_freed(block))
    leave_queue(block);
  else if (block->pool)
    discount_in_pool(block);
  give_up_extras(block);
}

// A block of a pool goes back at once, and any other joins the garbage. Returns false if it is still in use.
static bool give_back(Block *block, Garbage **garbage) {
  if (!block->is_held) return true;
  if (block->source == SOURCE_POOL ? !has_taken_effect(block) : !garbage) return false;
  stop_holding(block);
  give_up_extras(block);
  if (block->source == SOURCE_POOL) {
    free_in_own_stream(block->context, block->object.base);
    erect_tombstone(block);
  } else {
    block->is_hidden = true; // Another thread may be given the address before this one has the lock again.
    blocks_changed(block);
    arrput(*garbage, ((Garbage){block->context, block->object.base, block->source == SOURCE_PINNED}));
  }
  return true;
}

// Oldest first, as far as it can.
static void evict(Queue *queue, uint64_t byte_limit, size_t count_limit, Garbage **garbage) {
  for (Block *block = TAILQ_FIRST(&queue->blocks), *next = NULL; block; block = next) {
    next = TAILQ_NEXT(block, in_freed_queue);
    bool is_crowded = queue->count > count_limit;
    if (!is_crowded && queue->bytes_held <= byte_limit) return;
    if (!give_back(block, garbage)) return;
    if (is_crowded) blocks_remove(block);
  }
}

static void dispose_of(Garbage *garbage) {
  free_garbage(garbage);
  FOR_EACH(each, garbage) {
    Block *block = block_at(each->base);
    if (!block || block->object.base != each->base) continue;
    if (block->source == SOURCE_WILD) {
      blocks_remove(block);
    } else if (block->is_hidden && block->context == each->context && !block->context->is_gone) {
      block->is_hidden = false;
      erect_tombstone(block);
    }
  }
  arrfree(garbage);
}

static bool memory_is_tight(const Context *context) {
  return free_memory(context) < context->memory_size / TIGHT_SHARE_OF_MEMORY;
}

// The program may count on the memory for things that cannot be tried again, such as a launch or a module.
bool can_hold(Context *context, const Block *block) {
  uint64_t bytes = footprint(block);
  if (bytes > held_limit(context) ||
      (bytes >= PAGE_BYTES && block->source != SOURCE_POOL && memory_is_tight(context)))
    return false;
  if (block->source != SOURCE_POOL) return true;
  Queue *queue = queue_for(context, SOURCE_POOL);
  evict(queue, held_limit(context) - bytes, FREED_BLOCK_LIMIT - 1, NULL);
  return queue->count < FREED_BLOCK_LIMIT && queue->bytes_held + bytes <= held_limit(context);
}

// Kernels that are queued behind a free may outnumber the limit, and their blocks are then forgotten.
static void drop_oldest_tombstone(Queue *queue) {
  Block *block = TAILQ_FIRST(&queue->blocks);
  while (block && block->is_held) block = TAILQ_NEXT(block, in_freed_queue);
  if (block) blocks_remove(block);
}

void quarantine_add(Context *context, Block *block, const Trace *release, CUstream stream, bool hold) {
  if (block->pool) discount_in_pool(block);
  if (!hold) give_up_extras(block);
  block->context = context;
  Queue *queue = queue_of(block);
  if (!hold && queue->count >= FREED_BLOCK_LIMIT + FREED_BLOCK_LIMIT / 8) drop_oldest_tombstone(queue);
  if (stream) {
    fence_free(block, context, stream);
    block->free_stream = stream_id(stream);
  } else {
    block->object.timeline = 0;
    block->unsettled = block->reshaping = 0;
  }
  block->release = release;
  block->freed_at = blocks_version();
  block->object.kind = OBJECT_FREED_BLOCK;
  TAILQ_INSERT_TAIL(&queue->blocks, block, in_freed_queue);
  ++queue->count;
  if (!hold) {
    erect_tombstone(block);
    return;
  }
  start_holding(block);
  block->pending = stream ? record_event(context, stream) : NULL;
  blocks_changed(block);
}

static Garbage *take_spacers(Context *context, Garbage *garbage) {
  Quarantine *quarantine = PART_OF(context, quarantine);
  FOR_EACH(spacer, quarantine->spacers) arrput(garbage, *spacer);
  arrfree(quarantine->spacers);
  return garbage;
}

void trim_quarantine(Context *context) {
  Garbage *garbage = NULL;
  evict(queue_for(context, SOURCE_DEVICE), held_limit(context), FREED_BLOCK_LIMIT, &garbage);
  dispose_of(take_spacers(context, garbage));
}

static void give_back_all(const Queue *queue, Garbage **garbage) {
  for (Block *block = TAILQ_FIRST(&queue->blocks); block && queue->bytes_held;
       block = TAILQ_NEXT(block, in_freed_queue))
    give_back(block, garbage);
}

void release_pool_blocks(void) {
  FOR_EACH(context, living_contexts()) {
    const Queue *queue = queue_for(*context, SOURCE_POOL);
    uint64_t before = queue->bytes_held;
    give_back_all(queue, NULL);
    // A pool only counts memory as free once the stream has come to it.
    if (queue->bytes_held != before) finish_transfers(*context);
  }
}

bool release_held_blocks(void) {
  uint64_t before = held_bytes();
  Garbage *garbage = NULL;
  bool has_shrunk = false;
  release_pool_blocks();
  FOR_EACH(context, living_contexts()) give_back_all(queue_for(*context, SOURCE_DEVICE), &garbage);
  FOR_EACH(context, before == held_bytes() ? living_contexts() : NULL)
    has_shrunk |= give_up_room_on_stack(*context);
  has_shrunk |= before != held_bytes();
  dispose_of(garbage);
  return has_shrunk;
}

uint64_t held_bytes(void) {
  uint64_t bytes = 0;
  FOR_EACH(context, living_contexts())
    bytes += queue_for(*context, SOURCE_DEVICE)->bytes_held + queue_for(*context, SOURCE_POOL)->bytes_held;
  return bytes;
}

// A page counts for the first block in it, and only if no live block would keep it.
static bool frees_its_pages(const Block *block) {
  Block **neighbours = blocks_between(page_start(block->object.base), page_end(block->object.limit));
  bool frees = true;
  FOR_EACH(other, neighbours)
    frees &= (*other)->source != SOURCE_DEVICE ||
             ((*other)->is_held ? (*other)->object.base >= block->object.base : is_freed(*other));
  arrfree(neighbours);
  return frees;
}

uint64_t memory_held_on(CUdevice device) {
  uint64_t bytes = 0;
  FOR_EACH(context, living_contexts()) {
    const Block *block = NULL;
    if ((*context)->device != device) continue;
    TAILQ_FOREACH(block, &queue_for(*context, SOURCE_DEVICE)->blocks, in_freed_queue)
    if (block->is_held && block->source == SOURCE_DEVICE && block->flavour && frees_its_pages(block))
      bytes += page_end(block->object.limit) - page_start(block->object.base);
  }
  return bytes;
}

// Whether the block has been held for nearly as long as it could be.
static bool is_due(const Block *block) {
  const Queue *queue = queue_of(block);
  uint64_t age = queue->frees - block->frees_before;
  uint64_t bytes_since = queue->bytes_freed - block->bytes_freed_before;
  return age > FREED_BLOCK_LIMIT / 2 ||
         (age > 1 && bytes_since + footprint(block) > held_limit(block->context) / 8 * 7);
}

Block *recycle_block(Context *context, Source source, uint64_t size, uint64_t flavour, uint64_t stream) {
  enum { CANDIDATE_LIMIT = 8 };
  for (unsigned kind = class_of(size); kind < class_of(2 * size); ++kind) {
    Block *block = TAILQ_FIRST(&queue_for(context, source)->held[kind]);
    for (int tried = 0; block && tried < CANDIDATE_LIMIT && is_due(block);
         ++tried, block = TAILQ_NEXT(block, in_size_class)) {
      if (block->source != source || block->flavour != flavour || capacity_of(block) < size) continue;
      // The stream that freed the block keeps its own order.
      if (block->free_stream != stream && !has_taken_effect(block)) return NULL;
      leave_queue(block);
      return block;
    }
  }
  return NULL;
}
