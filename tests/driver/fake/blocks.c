#include "blocks.h"

#include <sys/mman.h>

enum { GRANULE = 512, PAGE = 2 << 20, GARBAGE_BYTES = 64 << 10 };
static const size_t ARENA_BYTES = (size_t)16 << 30;

Block *blocks;
// Runs of pages: reserved, holding one large block, or, with a size of zero, shared by small ones.
static Block *regions;
static CUdeviceptr arena;

static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

// The index of the first that ends after the address.
static size_t seek(const Block *list, CUdeviceptr address) {
  size_t low = 0;
  for (size_t high = arrlenu(list); low < high;) {
    size_t middle = (low + high) / 2;
    if (list[middle].start + list[middle].span > address)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

// Returns zero if there is none.
static CUdeviceptr find_gap(const Block *list, CUdeviceptr start, CUdeviceptr end, size_t span) {
  for (size_t i = seek(list, start); i < arrlenu(list) && list[i].start < start + span && start < end; ++i)
    start = list[i].start + list[i].span;
  return start + span <= end ? start : 0;
}

static void insert(Block **list, Block block) {
  size_t index = seek(*list, block.start);
  arrins(*list, index, block);
}

Block *block_at(CUdeviceptr address) {
  size_t i = seek(blocks, address);
  return i < arrlenu(blocks) && address - blocks[i].start < blocks[i].size ? &blocks[i] : NULL;
}

bool is_driver_address(CUdeviceptr address) { return arena && address - arena < ARENA_BYTES; }

size_t free_bytes(CUdevice device) {
  size_t bytes = FAKE_MEMORY_SIZE;
  FOR_EACH(region, regions)
    if (region->kind <= POOL && region->device == device) bytes -= region->span;
  return bytes;
}

static CUdeviceptr add_region(Block region, CUdeviceptr hint) {
  if (!arena)
    arena = round_up((uintptr_t)mmap(NULL, ARENA_BYTES + PAGE, PROT_NONE,
                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
                     PAGE);
  bool takes_hint =
      is_driver_address(hint) && find_gap(regions, hint, arena + ARENA_BYTES, region.span) == hint;
  region.start = takes_hint ? hint : find_gap(regions, arena, arena + ARENA_BYTES, region.span);
  require(region.start && (region.kind > POOL || region.span <= free_bytes(region.device)),
          CUDA_ERROR_OUT_OF_MEMORY);
  if (region.kind != RESERVED) mprotect((void *)region.start, region.span, PROT_READ | PROT_WRITE);
  insert(&regions, region);
  return region.start;
}

void add_block(Block block) {
  block.id = new_id();
  if (!block.span) block.span = block.size;
  insert(&blocks, block);
}

CUdeviceptr place_block(Block block) {
  require(block.size, CUDA_ERROR_INVALID_VALUE);
  require(block.size < ARENA_BYTES, CUDA_ERROR_OUT_OF_MEMORY);
  bool is_small = block.size <= PAGE / 2;
  Block region = block;
  region.size = is_small ? 0 : block.size;
  region.span = round_up(block.size, PAGE);
  block.span = is_small ? round_up(block.size, GRANULE) : region.span;
  FOR_EACH(page, is_small ? regions : NULL)
    if (!block.start && !page->size && page->kind == block.kind && page->context == block.context &&
        page->pool == block.pool)
      block.start = find_gap(blocks, page->start, page->start + PAGE, block.span);
  // A real GPU would have got on with the frees that are queued.
  if (!block.start && region.span > free_bytes(block.device)) run_all_work();
  if (!block.start) block.start = add_region(region, 0);
  memset((void *)block.start, 0xa5, block.size < GARBAGE_BYTES ? block.size : GARBAGE_BYTES);
  add_block(block);
  return block.start;
}

void remove_block(Block *block) {
  CUdeviceptr start = block->start;
  size_t index = block - blocks;
  arrdel(blocks, index);
  if (!is_driver_address(start)) return;
  index = seek(regions, start);
  Block region = regions[index];
  if (!find_gap(blocks, region.start, region.start + region.span, region.span)) return;
  madvise((void *)region.start, region.span, MADV_DONTNEED);
  mprotect((void *)region.start, region.span, PROT_NONE);
  arrdel(regions, index);
}

API(cuMemAddressReserve) {
  require(p->size && p->size % PAGE == 0 && p->addr % PAGE == 0, CUDA_ERROR_INVALID_VALUE);
  *p->ptr = add_region((Block){.size = p->size, .span = p->size, .kind = RESERVED}, p->addr);
}
API(cuMemAddressFree) {
  size_t i = seek(regions, p->ptr);
  require(i < arrlenu(regions) && regions[i].kind == RESERVED && regions[i].start == p->ptr &&
              regions[i].size == p->size,
          CUDA_ERROR_INVALID_VALUE);
  arrdel(regions, i);
}
