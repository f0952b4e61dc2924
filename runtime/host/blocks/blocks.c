#include "blocks.h"

#include "common/abi.h"
#include "common/array.h"
#include "common/table.h"

#include <search.h>
#include <stdlib.h>

static void *block_tree;
static void *slice_tree;
static void *note_tree;
static size_t count;
static uint64_t version;
static BlockObserver observer;
static uint8_t pages[GPU_PAGE_COUNT]; // Only the parts that are written take memory.

// Most pointers are a block's first address, and a walk down the tree misses the cache at each step.
static Block *recently_found[TABLE_SHORTCUTS];
// The others tend to come in a row, as parts of one workspace.
static Block *last_entered;

void blocks_observe(BlockObserver new_observer) { observer = new_observer; }
size_t block_count(void) { return count; }
uint64_t blocks_version(void) { return __atomic_load_n(&version, __ATOMIC_RELAXED); }
const uint8_t *gpu_pages(void) { return pages; }

// Blocks in one tree never overlap, so a range compares equal to any block that it overlaps.
static int compare(const void *first, const void *second) {
  const Object *a = first;
  const Object *b = second;
  return a->limit <= b->base ? -1 : a->base >= b->limit;
}

static void **tree_of(const Block *block) {
  if (block->source == SOURCE_NOTE) return &note_tree;
  return block->source == SOURCE_SLICE ? &slice_tree : &block_tree;
}

static Block *any_between(void *const *tree, uint64_t start, uint64_t end) {
  Block **found =
      *tree && start < end ? (Block **)tfind(&(Object){.base = start, .limit = end}, tree, compare) : NULL;
  return found ? *found : NULL;
}

static void collect(void *const *tree, uint64_t start, uint64_t end, Block ***found) {
  Block *block = any_between(tree, start, end);
  if (!block) return;
  collect(tree, start, block->object.base, found);
  arrput(*found, block);
  collect(tree, block->object.limit, end, found);
}

static Block **all_between(void *const *tree, uint64_t start, uint64_t end) {
  Block **found = NULL;
  collect(tree, start, end, &found);
  return found;
}

Block **blocks_between(uint64_t start, uint64_t end) { return all_between(&block_tree, start, end); }
Block **slices_between(uint64_t start, uint64_t end) { return all_between(&slice_tree, start, end); }
Block **notes_between(uint64_t start, uint64_t end) { return all_between(&note_tree, start, end); }
bool has_notes_between(uint64_t start, uint64_t end) { return any_between(&note_tree, start, end); }
Block *note_on(uint64_t pointer) { return any_between(&note_tree, pointer, pointer + 1); }

bool has_slices_after(uint64_t start, Object object) {
  const Block *slice = any_between(&slice_tree, start, object.limit);
  return slice && (slice->object.base != object.base || slice->object.size != object.size);
}

Block *block_at(uint64_t address) {
  Block **recent = &recently_found[table_shortcut(address)];
  if (*recent && (*recent)->object.base == address) return *recent;
  if (last_entered && !compare(last_entered, &(Object){.base = address, .limit = address + 1}))
    return last_entered;
  Block *block = any_between(&block_tree, address, address + 1);
  if (block) *(block->object.base == address ? recent : &last_entered) = block;
  return block;
}

Block *first_block_from(uint64_t address) {
  Block *first = NULL;
  for (Block *found = NULL;
       (found = any_between(&block_tree, address, first ? first->object.base : UINT64_MAX));)
    first = found;
  return first;
}

Block *slice_or_block_at(uint64_t address) {
  Block *slice = any_between(&slice_tree, address, address + 1);
  return slice ? slice : block_at(address);
}

Object view_of(const Block *block, uint64_t viewer) {
  if (!block || block->is_hidden) return NO_OBJECT;
  Object object = block->object;
  if (is_freed(block) && !block->is_held && block->source != SOURCE_SLICE)
    object.kind = OBJECT_RELEASED_BLOCK;
  if (object_is_live(object) && block->barred & viewer) object.kind = OBJECT_PEER_BLOCK;
  if (block->fenced && block->fenced != viewer) object.timeline = 0;
  if (block->unsettled & viewer) {
    object.timeline = TIMELINE_THAT_STANDS_STILL | (block->reshaping ? IS_RESHAPED : 0);
    object.fence = 1;
  }
  return object;
}

static void remove_overlapping(void *const *tree, Object object) {
  for (Block *old = NULL; (old = any_between(tree, object.base, object.limit));) blocks_remove(old);
}

void blocks_changed(const Block *block) {
  if (tree_of(block) == &block_tree && !object_is_live(block->object))
    remove_overlapping(&slice_tree, block->object);
  __atomic_store_n(&version, version + 1, __ATOMIC_RELAXED);
  if (observer.on_change) observer.on_change((AddressRange){block->object.base, capacity_of(block)});
}

static void remove_notes(Block *block) {
  FOR_EACH(pointer, block->notes) {
    Block *note = note_on(*pointer);
    if (note && note->object.size - block->object.base < capacity_of(block)) blocks_remove(note);
  }
  arrfree(block->notes);
}

void blocks_remove(Block *block) {
  if (observer.on_remove) observer.on_remove(block);
  remove_notes(block);
  tdelete(block, tree_of(block), compare);
  recently_found[table_shortcut(block->object.base)] = NULL;
  last_entered = NULL;
  --count;
  block->object.kind = OBJECT_UNKNOWN;
  blocks_changed(block);
  free(block);
}

static void mark_pages(const Block *block) {
  // These lie among the host's own memory, whose pointers are of no interest.
  if (block->source == SOURCE_REGISTERED || block->source == SOURCE_WILD) return;
  uint8_t mark = block->source == SOURCE_NOTE ? PAGE_HAS_NOTES : PAGE_HAS_BLOCKS;
  for (size_t page = gpu_page_of(block->object.base); page <= gpu_page_of(block->object.limit - 1); ++page)
    if (!(pages[page] & mark)) __atomic_store_n(&pages[page], pages[page] | mark, __ATOMIC_RELAXED);
}

// The program now has a second reason to hold the block's first address. Allocators compute those of slices.
static void doubt_note_on_start(const Block *block) {
  Block *note =
      block->source == SOURCE_NOTE || block->source == SOURCE_WILD ? NULL : note_on(block->object.base);
  if (note && block->source == SOURCE_SLICE)
    blocks_remove(note);
  else if (note)
    note->object.kind = OBJECT_HINT;
}

void blocks_renew(Block *block) {
  remove_notes(block);
  doubt_note_on_start(block);
  blocks_changed(block);
  block->serial = version;
}

Block *blocks_add(Block block) {
  remove_overlapping(tree_of(&block), block.object);
  Block *added = malloc(sizeof *added);
  if (!added) abort();
  *added = block;
  if (!tsearch(added, tree_of(added), compare)) abort();
  ++count;
  mark_pages(added);
  blocks_renew(added);
  return added;
}
