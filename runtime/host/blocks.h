// The blocks that the runtime knows, by address. No CUDA here. The caller holds the lock.
#pragma once

#include "common/channel.h"
#include "report/trace.h"

#include <sys/queue.h>

typedef enum {
  SOURCE_DEVICE, // Also managed memory.
  SOURCE_PINNED,
  SOURCE_POOL,
  SOURCE_GRAPH,
  SOURCE_REGISTERED,
  SOURCE_MAPPED,
  SOURCE_ADOPTED, // First seen as a kernel's argument, and described by the driver.
  SOURCE_WILD,    // A kernel's argument that is not GPU memory.
  SOURCE_SLICE,   // A part of another block, which an allocator has handed out.
} Source;

typedef struct Block {
  Object object;
  Source source;
  uint64_t buffer_id; // The driver's, which tells this block from a later one at its address.
  struct Context *context;
  const Trace *allocation, *release;
  const char *allocator;
  bool is_own;            // The program's, and not a library's.
  uint64_t flavour;       // Equal for blocks that can stand in for each other; zero if none can.
  uint64_t waste;         // The memory that its padding takes.
  struct StreamUse *uses; // An array, for a block from a pool.

  // After the program has freed it:
  bool is_held;         // The driver has not been told.
  void *pending;        // An event. Until it completes, earlier kernels may still use the block.
  uint64_t free_stream; // The driver's ID of the stream that the event is in.
  uint64_t frees_before, bytes_freed_before;
  TAILQ_ENTRY(Block) in_freed_queue, in_size_class;
} Block;

static inline bool is_freed(const Block *block) { return block->release; }

typedef struct {
  void (*on_change)(AddressRange range);
  void (*on_remove)(Block *block, const Block *replacement); // The replacement may be null.
} BlockObserver;

void blocks_observe(BlockObserver observer);

// Removes the blocks that the new one overlaps: the memory must have been freed unseen.
Block *blocks_add(Block block);
void blocks_remove(Block *block);
// Call this after changing a block's object.
void blocks_changed(const Block *block);

// The block that holds `address` in itself or its padding. Slices are found only by the second.
Block *block_at(uint64_t address);
Block *slice_or_block_at(uint64_t address);

static inline Object known_object_at(uint64_t address) {
  const Block *block = slice_or_block_at(address);
  return block ? block->object : NO_OBJECT;
}

Block *first_block_from(uint64_t address);

// New arrays, in order of address.
Block **blocks_between(uint64_t start, uint64_t end);
Block **slices_between(uint64_t start, uint64_t end);
// What the device's table holds there: a block with slices is cut into the pieces between them.
Object *objects_between(uint64_t start, uint64_t end);

// Whether a slice other than `object` itself lies between `start` and the object's limit.
bool has_slices_after(uint64_t start, Object object);

size_t block_count(void);
// Grows with every change.
uint64_t blocks_version(void);
