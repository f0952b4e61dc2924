#include "tombstones.h"

#include "common/array.h"
#include "host/context/context.h"
#include "host/driver/sight.h"

static const uint64_t RESERVATION_LIMIT = UINT64_C(1) << 40;

static uint64_t reserved_bytes;
static bool any_is_exposed;

// Only pools hand out the addresses of pools, and only the program maps into its own reservations.
static bool is_safe_in_sight(const Block *block) {
  return sees_all_calls() && (block->source == SOURCE_POOL || block->source == SOURCE_MAPPED);
}

static bool has_pages_to_itself(const Block *block) {
  Block **neighbours = blocks_between(page_start(block->object.base), page_end(block->object.limit));
  bool is_alone = true;
  FOR_EACH(other, neighbours)
    is_alone &= (*other)->source == SOURCE_WILD || (is_freed(*other) && !(*other)->is_held);
  arrfree(neighbours);
  return is_alone;
}

static bool reserve_address(Block *block) {
  uint64_t start = page_start(block->object.base);
  uint64_t size = page_end(block->object.limit) - start;
  CUdeviceptr given = 0;
  if (block->source > SOURCE_PINNED || block->free_stream || reserved_bytes + size > RESERVATION_LIMIT ||
      !has_pages_to_itself(block))
    return false;
  context_enter(block->context);
  if (!driver.cuMemAddressReserve(&given, size, 0, start, 0) && given != start)
    driver.cuMemAddressFree(given, size);
  context_leave();
  if (given == start) reserved_bytes += block->reservation = size;
  return given == start;
}

void erect_tombstone(Block *block) {
  if (!reserve_address(block) && !is_safe_in_sight(block)) {
    block->is_hidden = !sees_all_calls();
    any_is_exposed = true;
  }
  blocks_changed(block);
}

void clear_tombstone(Block *block) {
  if (!block->reservation) return;
  driver.cuMemAddressFree(page_start(block->object.base), block->reservation);
  reserved_bytes -= block->reservation;
  block->reservation = 0;
}

static bool is_exposed(const Block *block) {
  return is_freed(block) && !block->is_held && !block->reservation && !is_safe_in_sight(block);
}

void hide_tombstones(void) {
  Block **blocks = any_is_exposed ? all_blocks() : NULL;
  FOR_EACH(block, blocks) {
    if (!is_exposed(*block) || (*block)->is_hidden) continue;
    (*block)->is_hidden = true;
    blocks_changed(*block);
  }
  arrfree(blocks);
  any_is_exposed = false;
}

void show_tombstone(Block *block) {
  if (!block->is_hidden) return;
  block->is_hidden = false;
  any_is_exposed = true;
  blocks_changed(block);
}

void forget_tombstones(uint64_t start, uint64_t end, const void *pool) {
  Block **blocks = blocks_between(start, end);
  FOR_EACH(block, blocks)
    if (is_freed(*block) && !(*block)->is_held && (!pool || (*block)->pool == pool)) blocks_remove(*block);
  arrfree(blocks);
}
