#include "table_image.h"

#include "blocks.h"
#include "common/array.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
  GRANULE_SIZE = 1 << TABLE_GRANULE_BITS,
  LEAST_CELL_BITS = 6,
  CACHE_LINE = 128,
  SHORTCUT_REACH = 512, // So many addresses in a row share a shortcut.
  LEAST_CAPACITY = 2 << 20,
  LEAST_STALE_LIMIT = 1024,
  LINK_GAP_LIMIT = 32 << 10, // Copying this much more costs less than another copy.
};

static const uint64_t ADDRESS_LIMIT = UINT64_C(1) << TABLE_ADDRESS_BITS;

void table_image_invalidate(TableImage *image, AddressRange addresses) {
  if (!image->bytes || image->needs_rebuild) return;
  arrput(image->stale, addresses);
  image->needs_rebuild = arrlenu(image->stale) > LEAST_STALE_LIMIT + block_count();
}

// A note is followed by the object that it lies in, if there is one, so that a search can step over it.
static void add_piece(Object **objects, Object whole, uint64_t start, uint64_t end) {
  if (start >= end) return;
  Block **notes = notes_between(start, end);
  FOR_EACH(note, notes) {
    whole.limit = (*note)->object.base;
    if (object_is_known(whole) && whole.limit > start) arrput(*objects, whole);
    arrput(*objects, (*note)->object);
  }
  whole.limit = end;
  if (object_is_known(whole)) arrput(*objects, whole);
  arrfree(notes);
}

// A block with slices is cut into the pieces between them.
static Object *objects_between(uint64_t start, uint64_t end, uint64_t viewer) {
  Object *objects = NULL;
  Block **blocks = blocks_between(start, end);
  uint64_t done = start;
  FOR_EACH(block, blocks) {
    Object whole = view_of(*block, viewer);
    add_piece(&objects, NO_OBJECT, done, (*block)->object.base);
    done = MAX(done, (*block)->object.base);
    Block **slices = whole.kind == OBJECT_PEER_BLOCK ? NULL : slices_between(done, MIN(whole.limit, end));
    FOR_EACH(slice, slices) {
      add_piece(&objects, whole, done, (*slice)->object.base);
      add_piece(&objects, view_of(*slice, viewer), MAX(done, (*slice)->object.base), (*slice)->object.limit);
      done = (*slice)->object.limit;
    }
    if (done < end) add_piece(&objects, whole, done, (*block)->object.limit);
    done = (*block)->object.limit;
    arrfree(slices);
  }
  add_piece(&objects, NO_OBJECT, done, end);
  arrfree(blocks);
  return objects;
}

// Returns the link to `size` zeroed bytes.
static uint32_t append(TableImage *image, size_t size, size_t alignment) {
  size_t start = (image->used + alignment - 1) / alignment * alignment;
  if (start + size > arrlenu(image->bytes)) arrsetlen(image->bytes, start + size);
  memset(image->bytes + image->used, 0, start + size - image->used);
  image->used = start + size;
  return start;
}

static uint32_t *word_at(const TableImage *image, size_t link) { return (uint32_t *)(image->bytes + link); }

static uint32_t append_leaf(TableImage *image, uint64_t granule, const Object *objects) {
  size_t count = arrlenu(objects);
  if (!count) return 0;
  uint32_t cell_bits = TABLE_GRANULE_BITS;
  while (count > 1 && cell_bits > LEAST_CELL_BITS && (size_t)GRANULE_SIZE >> cell_bits < 4 * count)
    --cell_bits;
  size_t cell_count = GRANULE_SIZE >> cell_bits;
  uint32_t leaf = append(image, cell_count * sizeof(TableCell), TABLE_LEAF_ALIGNMENT);
  uint32_t first = append(image, (count + 1) * sizeof(Object), sizeof(Object));
  memcpy(image->bytes + first, objects, count * sizeof(Object));
  memcpy(image->bytes + first + count * sizeof(Object),
         &(Object){.base = UINT64_MAX, .limit = UINT64_MAX, .kind = OBJECT_UNKNOWN}, sizeof(Object));
  for (size_t cell = 0, next = 0; cell < cell_count; ++cell) {
    while (next < count && objects[next].limit <= granule + (cell << cell_bits)) ++next;
    word_at(image, leaf)[cell] = first + next * sizeof(Object);
  }
  return leaf + cell_bits;
}

static void overwrite(TableImage *image, size_t at, const void *bytes, size_t size, TableUpdate *update) {
  if (at < update->appended.start && memcmp(image->bytes + at, bytes, size) != 0)
    arrput(update->links, ((AddressRange){at, size}));
  memcpy(image->bytes + at, bytes, size);
}

static void set_link(TableImage *image, size_t at, uint32_t link, TableUpdate *update) {
  overwrite(image, at, &link, sizeof link, update);
}

// Every change names the block's first address, so this clears old shortcuts as well as it sets new ones.
static void set_shortcut(TableImage *image, uint64_t address, TableUpdate *update) {
  size_t at = offsetof(Table, shortcuts[table_shortcut(address)]);
  Object object = view_of(slice_or_block_at(address), image->viewer);
  bool is_start = object_is_live(object) && object.base == address && !has_slices_after(address, object) &&
                  object_is_live(view_of(block_at(address), image->viewer)) &&
                  !has_notes_between(address + 1, address + SHORTCUT_REACH);
  if (is_start)
    overwrite(image, at, &(TableShortcut){address, object.size}, sizeof(TableShortcut), update);
  else if (((const TableShortcut *)(image->bytes + at))->base == address)
    overwrite(image, at, &(TableShortcut){0}, sizeof(TableShortcut), update);
}

static void set_leaf(TableImage *image, uint64_t granule, uint32_t leaf, TableUpdate *update) {
  size_t region_link = (granule >> TABLE_REGION_BITS) * sizeof(uint32_t);
  if (!*word_at(image, region_link) && !leaf) return;
  if (!*word_at(image, region_link))
    set_link(image, region_link, append(image, sizeof(TableRegion), CACHE_LINE), update);
  set_link(image, *word_at(image, region_link) + ((uint32_t)granule >> TABLE_GRANULE_BITS) * sizeof(uint32_t),
           leaf, update);
}

// Rewrites the granules of `range` from `*done` on. Those in the middle of one object share a leaf.
static void rewrite(TableImage *image, AddressRange range, uint64_t *done, TableUpdate *update) {
  uint64_t granule = range.start & -(uint64_t)GRANULE_SIZE;
  uint64_t covered = 0;
  uint32_t leaf = 0;
  for (granule = granule > *done ? granule : *done;
       granule < range.start + range.size && granule < ADDRESS_LIMIT; granule += GRANULE_SIZE) {
    if (granule + GRANULE_SIZE > covered) {
      Object *objects = objects_between(granule, granule + GRANULE_SIZE, image->viewer);
      leaf = append_leaf(image, granule, objects);
      covered = arrlen(objects) == 1 && !has_slices_after(granule, objects[0]) ? objects[0].limit : 0;
      arrfree(objects);
    }
    set_leaf(image, granule, leaf, update);
    *done = granule + GRANULE_SIZE;
  }
}

static int by_start(const void *first, const void *second) {
  const AddressRange *a = first;
  const AddressRange *b = second;
  return (a->start > b->start) - (a->start < b->start);
}

static void join_nearby(AddressRange **ranges) {
  if (!*ranges) return;
  qsort(*ranges, arrlenu(*ranges), sizeof **ranges, by_start);
  AddressRange *last = *ranges;
  FOR_EACH(range, *ranges) {
    if (range->start > last->start + last->size + LINK_GAP_LIMIT)
      *++last = *range;
    else
      last->size = range->start + range->size - last->start;
  }
  arrsetlen(*ranges, (size_t)(last - *ranges + 1));
}

static TableUpdate rewrite_stale(TableImage *image) {
  // A cache line that a kernel has already read must not gain new contents.
  TableUpdate update = {.appended = {append(image, 0, CACHE_LINE), 0}};
  uint64_t done = 0;
  if (image->stale) qsort(image->stale, arrlenu(image->stale), sizeof *image->stale, by_start);
  FOR_EACH(range, image->stale) {
    const Block *parent = block_at(range->start);
    rewrite(image, *range, &done, &update);
    set_shortcut(image, range->start, &update);
    if (parent) set_shortcut(image, parent->object.base, &update);
  }
  join_nearby(&update.links);
  arrfree(image->stale);
  update.appended.size = image->used - update.appended.start;
  return update;
}

static void mark_stale(TableImage *image, Block **blocks) {
  FOR_EACH(block, blocks) arrput(image->stale, ((AddressRange){(*block)->object.base, capacity_of(*block)}));
  arrfree(blocks);
}

static TableUpdate rebuild(TableImage *image) {
  arrfree(image->stale);
  mark_stale(image, blocks_between(0, ADDRESS_LIMIT));
  mark_stale(image, notes_between(0, ADDRESS_LIMIT));
  image->used = 0;
  image->needs_rebuild = false;
  append(image, sizeof(Table), CACHE_LINE);
  TableUpdate update = rewrite_stale(image);
  arrfree(update.links);
  image->capacity = 2 * image->used > LEAST_CAPACITY ? 2 * image->used : LEAST_CAPACITY;
  return (TableUpdate){.is_rebuilt = true, .appended = {0, image->used}};
}

TableUpdate table_image_update(TableImage *image) {
  if (!image->bytes || image->needs_rebuild) return rebuild(image);
  TableUpdate update = rewrite_stale(image);
  if (image->used <= image->capacity) return update;
  arrfree(update.links);
  return rebuild(image);
}

void table_image_free(TableImage *image) {
  arrfree(image->bytes);
  arrfree(image->stale);
}
