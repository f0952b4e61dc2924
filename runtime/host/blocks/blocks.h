// The blocks that the runtime knows, by address. Addresses are unique across contexts. No CUDA here.
// The caller holds the lock.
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
  SOURCE_ADOPTED, // First seen in a kernel's hands, and described by the driver.
  SOURCE_WILD,    // Not the program's GPU memory.
  // These two lie over other blocks.
  SOURCE_SLICE, // A part of another block, which an allocator has handed out.
  SOURCE_NOTE,  // No memory, but a pointer whose block is known: see provenance.h.
} Source;

typedef struct Block {
  Object object;
  Source source;
  uint64_t serial;    // Changes whenever the memory is handed out anew.
  uint64_t buffer_id; // The driver's, which tells this block from a later one at its address.
  struct Context *context;
  const Trace *allocation, *release;
  const char *allocator;
  bool is_own;            // The program's, and not a library's.
  uint64_t flavour;       // Equal for blocks that can stand in for each other; zero if none can.
  uint64_t waste;         // The memory that its padding takes.
  uint64_t spacer;        // An allocation that keeps it from touching its neighbour.
  void *pool;             // The driver's handle.
  struct StreamUse *uses; // An array, for a block from a pool.
  uint64_t *notes;        // An array of the pointers whose notes may name it.

  // How contexts see it, by their bits:
  uint64_t barred;    // They have no peer access to it.
  uint64_t fenced;    // The object's fence is one of theirs.
  uint64_t unsettled; // They have kernels that may rightly use what was here before, and no fence.

  uint32_t reshaping; // The fence after the readers that may rightly use other bounds here, or zero.

  // After the program has freed it:
  bool is_held;         // The driver has not been told.
  bool is_hidden;       // The driver may have reused the address, so the device must not hear of the block.
  uint64_t reservation; // The bytes from its page on that the runtime has reserved, so that it cannot.
  void *pending;        // An event. Until it completes, earlier kernels may still use the block.
  uint64_t freed_at;    // A blocks_version.
  uint64_t free_stream; // The driver's ID of the stream that freed it, or zero.
  uint64_t frees_before, bytes_freed_before;
  TAILQ_ENTRY(Block) in_freed_queue, in_size_class;
} Block;

static inline bool is_freed(const Block *block) { return block->release; }
static inline uint64_t capacity_of(const Block *block) { return block->object.limit - block->object.base; }

typedef struct {
  void (*on_change)(AddressRange range);
  void (*on_remove)(Block *block);
} BlockObserver;

void blocks_observe(BlockObserver observer);

// Removes the blocks that the new one overlaps: the memory must have been freed unseen.
Block *blocks_add(Block block);
void blocks_remove(Block *block);
// Call this after changing how a block looks.
void blocks_changed(const Block *block);
// Call this after making a freed block live again.
void blocks_renew(Block *block);

// The block that holds `address` in itself or its padding. Slices are found only by the second.
Block *block_at(uint64_t address);
Block *slice_or_block_at(uint64_t address);
Block *note_on(uint64_t pointer);

static inline Object known_object_at(uint64_t address) {
  const Block *block = slice_or_block_at(address);
  return block ? block->object : NO_OBJECT;
}

// As the kernels of the context with the bit `viewer` are to see it. The block may be null.
Object view_of(const Block *block, uint64_t viewer);

Block *first_block_from(uint64_t address);

// New arrays, in order of address.
Block **blocks_between(uint64_t start, uint64_t end);
Block **slices_between(uint64_t start, uint64_t end);
Block **notes_between(uint64_t start, uint64_t end);
static inline Block **all_blocks(void) { return blocks_between(0, UINT64_MAX); }

// Whether a slice other than `object` itself lies between `start` and the object's limit.
bool has_slices_after(uint64_t start, Object object);
bool has_notes_between(uint64_t start, uint64_t end);

size_t block_count(void);

// These two need no lock. The first grows with every change.
uint64_t blocks_version(void);
// For each page of the address space, what has ever been in it: see gpu_page_of.
enum { PAGE_HAS_BLOCKS = 1, PAGE_HAS_NOTES = 2 };
const uint8_t *gpu_pages(void);
