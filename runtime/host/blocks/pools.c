#include "pools.h"

#include "common/array.h"

typedef struct {
  const void *key;
  uint64_t used, peak;
} Usage;

static Usage *usages;
static uint64_t change_count;

uint64_t pool_changes(void) { return change_count; }
void note_pool_change(void) { ++change_count; }

static Usage *usage_of(const void *pool) {
  if (hmgeti(usages, pool) < 0) hmputs(usages, (Usage){.key = pool});
  return hmgetp(usages, pool);
}

void count_in_pool(const Block *block) {
  Usage *usage = usage_of(block->pool);
  usage->used += block->object.size;
  if (usage->used > usage->peak) usage->peak = usage->used;
}

void discount_in_pool(const Block *block) {
  const void *pool = block->pool;
  Usage *usage = hmgetp_null(usages, pool);
  if (usage && usage->used >= block->object.size) usage->used -= block->object.size;
}

uint64_t pool_excess(const void *pool) {
  uint64_t excess = 0;
  Block **blocks = all_blocks();
  FOR_EACH(each, blocks) {
    const Block *block = *each;
    if (block->pool != pool || (is_freed(block) && !block->is_held)) continue;
    excess += capacity_of(block) - (block->is_held ? 0 : block->object.size);
  }
  arrfree(blocks);
  return excess;
}

uint64_t pool_peak(const void *pool) { return usage_of(pool)->peak; }
void reset_pool_peak(const void *pool) { usage_of(pool)->peak = usage_of(pool)->used; }
void forget_pool(const void *pool) { (void)hmdel(usages, pool); }
