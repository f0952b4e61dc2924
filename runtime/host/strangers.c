#include "strangers.h"

#include "common/array.h"
#include "context.h"
#include "observer.h"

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
  if (block->source == SOURCE_GRAPH || block->is_held) return true;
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

bool is_host_readable(uint64_t address) {
  int saved_errno = errno;
  bool is_readable = !access((const char *)address, F_OK) || errno != EFAULT;
  errno = saved_errno;
  return is_readable;
}

// The driver reserves its own ranges, such as the device heap, as pages that the host cannot read.
static bool is_out_of_reach(uint64_t address, bool reads_pageable_memory) {
  int saved_errno = errno;
  bool is_mapped = !msync((void *)(address & -(uint64_t)getpagesize()), 1, MS_ASYNC);
  errno = saved_errno;
  return !is_mapped || (!reads_pageable_memory && is_host_readable(address));
}

Object identify_argument(uint64_t address, bool reads_pageable_memory, bool *is_stable) {
  Block *block = block_at(address);
  if (block && observer_is_active() && object_is_live(block->object) && block->source != SOURCE_ADOPTED)
    return known_object_at(address);
  *is_stable = false;
  if (block && confirm_block(block)) return known_object_at(address);
  DriverRange range = driver_range_at(address, 3);
  if (range.id && address - range.start < range.size)
    return blocks_add((Block){.object = {range.start, range.size, range.start + range.size, OBJECT_BLOCK,
                                         SPACE_GLOBAL},
                              .source = SOURCE_ADOPTED,
                              .buffer_id = buffer_id_at(range.start)})
        ->object;
  if (address < NULL_PAGE_SIZE || address >> TABLE_ADDRESS_BITS ||
      !is_out_of_reach(address, reads_pageable_memory))
    return NO_OBJECT;
  return blocks_add(
             (Block){.object = {address, 0, address + 1, OBJECT_WILD, SPACE_GLOBAL}, .source = SOURCE_WILD})
      ->object;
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
