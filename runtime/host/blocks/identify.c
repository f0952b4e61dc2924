#include "identify.h"

#include "common/array.h"
#include "host/driver/sight.h"
#include "peers.h"
#include "tombstones.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CONFIRMATIONS_PER_LAUNCH = 256, STACK_REACH = 8 << 20 };

typedef struct {
  uint64_t id, start, size;
} DriverRange;

static DriverRange driver_range_at(uint64_t address, unsigned attribute_count) {
  DriverRange range = {0};
  CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_BUFFER_ID, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                      CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  driver.cuPointerGetAttributes(attribute_count, attributes, (void *[]){&range.id, &range.start, &range.size},
                                address);
  return range;
}

uint64_t buffer_id_at(uint64_t address) { return driver_range_at(address, 1).id; }

bool confirm_block(Block *block) {
  // A graph's memory is only mapped while the graph runs, and a held block cannot have been reused.
  if (block->source == SOURCE_GRAPH || block->is_held || block->reservation) return true;
  uint64_t id = buffer_id_at(block->object.base);
  bool stays = id == block->buffer_id || (!id && (is_freed(block) || block->source == SOURCE_WILD));
  if (!id && block->context && block->context->reads_pageable_memory && is_host_readable(block->object.base))
    stays = false;
  if (!stays) blocks_remove(block);
  return stays;
}

void confirm_some_blocks(void) {
  static uint64_t next;
  for (size_t done = 0; done < CONFIRMATIONS_PER_LAUNCH; ++done) {
    Block *block = first_block_from(next);
    next = block ? block->object.limit : 0;
    if (!block) return;
    confirm_block(block);
  }
}

void confirm_all_blocks(void) {
  Block **blocks = all_blocks();
  FOR_EACH(block, blocks) confirm_block(*block);
  arrfree(blocks);
}

bool is_host_readable(uint64_t address) {
  int saved_errno = errno;
  bool is_readable = !access((const char *)address, F_OK) || errno != EFAULT;
  errno = saved_errno;
  return is_readable;
}

Block *adopt_block_at(uint64_t address) {
  Block *block = block_at(address);
  if (block && confirm_block(block) && (block->source != SOURCE_WILD || block->buffer_id)) return block;
  DriverRange range = driver_range_at(address, 3);
  if (!range.id || address - range.start >= range.size) return block_at(address);
  block = blocks_add((Block){.object = block_object(range.start, range.size, 0),
                             .source = SOURCE_ADOPTED,
                             .buffer_id = buffer_id_at(range.start)});
  review_access(block);
  return block;
}

void confirm_adopted_blocks(void) {
  Block **blocks = all_blocks();
  FOR_EACH(block, blocks)
    if ((*block)->source == SOURCE_ADOPTED) confirm_block(*block);
  arrfree(blocks);
}

// The driver keeps its own memory, and the variables of modules, in other pages than the program's blocks.
static bool lies_among_blocks(uint64_t address) {
  Block **neighbours = blocks_between(page_start(address), page_start(address) + PAGE_BYTES);
  bool found = false;
  FOR_EACH(block, neighbours)
    found |= (*block)->source <= SOURCE_POOL && (!is_freed(*block) || (*block)->is_held);
  arrfree(neighbours);
  return found;
}

// The driver reserves its own ranges, such as the device heap, as pages that the host cannot read.
bool is_in_no_mapping(const Context *context, uint64_t address) {
  int saved_errno = errno;
  bool is_mapped = !msync((void *)(address & -(uint64_t)getpagesize()), 1, MS_ASYNC);
  errno = saved_errno;
  return !is_mapped ||
         (is_host_readable(address) ? !context->reads_pageable_memory : lies_among_blocks(address));
}

// Of the driver's own memory, only blocks of the device heap ever come into the host's hands.
static bool is_wild(const Context *context, uint64_t address) {
  bool may_be_in_heap = !sees_all_calls() || context->has_run_unchecked || context->limits.wants_heap;
  return address >= NULL_PAGE_SIZE && !(address >> TABLE_ADDRESS_BITS) &&
         (is_in_no_mapping(context, address) || (!may_be_in_heap && !is_host_readable(address)));
}

Object identify_argument(Context *context, uint64_t address, bool *is_stable) {
  Block *block = block_at(address);
  if (!block || !sees_all_calls() || !object_is_live(block->object) || block->source == SOURCE_ADOPTED) {
    *is_stable = false;
    block = adopt_block_at(address);
    if (block && is_freed(block)) show_tombstone(block);
    if (block && !sees_all_calls()) review_access_of(block, context);
  }
  if (!block && is_wild(context, address))
    block = blocks_add((Block){.object = {.base = address, .limit = address + 1, .kind = OBJECT_WILD},
                               .source = SOURCE_WILD});
  Object whole = view_of(block, context->bit);
  return object_is_live(whole) ? view_of(slice_or_block_at(address), context->bit) : whole;
}

// Only what stays host memory for the whole run: the low addresses, the program with its heap, and the main
// stack.
void find_host_only_ranges(AddressRange ranges[CHANNEL_HOST_RANGES]) {
  const uint64_t room_to_grow = UINT64_C(1) << 32;
  uint64_t program = getauxval(AT_PHDR);
  uint64_t heap_end = (uintptr_t)sbrk(0);
  ranges[0] = (AddressRange){0, UINT64_C(1) << 32};
  // Under `ld.so program`, the program lies among the mappings instead.
  bool is_below_mappings = program < heap_end && heap_end - program < 16 * room_to_grow && heap_end >> 40 &&
                           heap_end + 16 * room_to_grow < (uintptr_t)&getauxval;
  ranges[1] =
      is_below_mappings ? (AddressRange){program, heap_end - program + room_to_grow} : (AddressRange){0};
  ranges[2] = (AddressRange){getauxval(AT_RANDOM) - STACK_REACH, STACK_REACH};
}
