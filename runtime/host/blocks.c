#include "blocks.h"

#include "common/array.h"
#include "common/table.h"

#include <search.h>
#include <stdlib.h>

static void *block_tree;
static void *slice_tree;
static size_t count;
static uint64_t version;
static BlockObserver observer;

// Most pointers are a block's first address, and a walk down the tree misses the cache at each step.
static Block *recently_found[TABLE_SHORTCUTS];
// The others tend to come in a row, as parts of one workspace.
static Block *last_entered;

void blocks_observe(BlockObserver new_observer) { observer = new_observer; }
size_t block_count(void) { return count; }
uint64_t blocks_version(void) { return version; }

// Blocks in one tree never overlap, so a range compares equal to any block that it overlaps.
static int compare(const void *first, const void *second) {
  const Object *a = first;
  const Object *b = second;
  return a->limit <= b->base ? -1 : a->base >= b->limit;
}

static void **tree_of(const Block *block) {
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

Block **blocks_between(uint64_t start, uint64_t end) {
  Block **found = NULL;
  collect(&block_tree, start, end, &found);
  return found;
}

Block **slices_between(uint64_t start, uint64_t end) {
  Block **found = NULL;
  collect(&slice_tree, start, end, &found);
  return found;
}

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

static void remove_block(Block *block, const Block *replacement);

static void remove_overlapping(void *const *tree, Object object, const Block *replacement) {
  for (Block *old = NULL; (old = any_between(tree, object.base, object.limit));)
    remove_block(old, replacement);
}

void blocks_changed(const Block *block) {
  if (block->source != SOURCE_SLICE && !object_is_live(block->object))
    remove_overlapping(&slice_tree, block->object, NULL);
  ++version;
  if (observer.on_change)
    observer.on_change((AddressRange){block->object.base, block->object.limit - block->object.base});
}

static void remove_block(Block *block, const Block *replacement) {
  if (observer.on_remove) observer.on_remove(block, replacement);
  tdelete(block, tree_of(block), compare);
  recently_found[table_shortcut(block->object.base)] = NULL;
  last_entered = NULL;
  --count;
  block->object.kind = OBJECT_UNKNOWN;
  blocks_changed(block);
  free(block);
}

void blocks_remove(Block *block) { remove_block(block, NULL); }

Block *blocks_add(Block block) {
  remove_overlapping(tree_of(&block), block.object, &block);
  Block *added = malloc(sizeof *added);
  if (!added) abort();
  *added = block;
  if (!tsearch(added, tree_of(added), compare)) abort();
  ++count;
  blocks_changed(added);
  return added;
}

static void add_piece(Object **objects, Object whole, uint64_t start, uint64_t end) {
  whole.limit = end;
  if (start < end) arrput(*objects, whole);
}

Object *objects_between(uint64_t start, uint64_t end) {
  Object *objects = NULL;
  Block **blocks = blocks_between(start, end);
  FOR_EACH(block, blocks) {
    Object whole = (*block)->object;
    uint64_t done = whole.base > start ? whole.base : start;
    Block **slices = slices_between(done, whole.limit < end ? whole.limit : end);
    FOR_EACH(slice, slices) {
      add_piece(&objects, whole, done, (*slice)->object.base);
      arrput(objects, (*slice)->object);
      done = (*slice)->object.limit;
    }
    if (done < end) add_piece(&objects, whole, done, whole.limit);
    arrfree(slices);
  }
  arrfree(blocks);
  return objects;
}
