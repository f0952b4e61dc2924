#include "heap.h"

#include "common/heap_layout.h"
#include "lookup.h"
#include "record.h"

void *malloc(size_t size);
void free(void *pointer);

enum { CELL_SIZE = 1 << HEAP_CELL_BITS };

static Heap *current_heap(void) { return __gpubounds_channel ? channel()->header.heap : 0; }
static uint64_t cell_of(const Heap *heap, uint64_t address) {
  return address >> HEAP_CELL_BITS & (heap->cell_count - 1);
}

// The cell that holds a block's end pointer is its last; the next block then starts in a later one.
static uint64_t padded_size(uint64_t size) { return (size < CELL_SIZE ? CELL_SIZE : size) + CELL_SIZE; }

static HeapBlock *block_at(const Heap *heap, uint64_t address) {
  if (!heap || address < heap->start || address >= heap->end) return 0;
  HeapBlock *block = &heap->blocks[heap->owners[cell_of(heap, address)] / 2];
  return block->base && address - block->base < padded_size(block->size) ? block : 0;
}

INLINED bool find_heap_block(Inquiry inquiry) {
  const HeapBlock *block = block_at(current_heap(), inquiry->sought);
  if (!block) return false;
  set_kind(inquiry, block->kind, SPACE_GLOBAL);
  inquiry->question.object.base = block->base;
  inquiry->question.object.size = block->size;
  inquiry->question.object.limit = inquiry->question.object.base + padded_size(inquiry->question.object.size);
  return true;
}

// Forgets the block first: once freed, its memory may go to code that is not checked.
static void release(Heap *heap, uint32_t held) {
  if (!held) return;
  volatile HeapBlock *block = &heap->blocks[held - 1];
  void *memory = (void *)block->base;
  block->base = 0;
  __nvvm_membar_gl();
  free(memory);
}

static void release_all_held(Heap *heap) {
  for (uint32_t i = 0; i < HEAP_HELD_BLOCKS; ++i)
    if (((volatile uint32_t *)heap->held)[i])
      release(heap, __atomic_exchange_n(&heap->held[i], 0, __ATOMIC_RELAXED));
}

static void track(Heap *heap, uint64_t base, uint64_t size, const Site *site) {
  uint64_t first = cell_of(heap, base);
  heap->blocks[first / 2] = (HeapBlock){.base = base, .size = size, .site = site, .kind = OBJECT_HEAP_BLOCK};
  for (uint64_t at = base & -CELL_SIZE; at <= base + size; at += CELL_SIZE)
    heap->owners[cell_of(heap, at)] = first;
  __atomic_fetch_min(&heap->start, base, __ATOMIC_RELAXED);
  __atomic_fetch_max(&heap->end, base + padded_size(size), __ATOMIC_RELAXED);
  __nvvm_membar_gl();
}

__attribute__((noinline)) void *__gpubounds_malloc(size_t size, const Site *site) {
  Heap *heap = current_heap();
  if (!heap || !size || padded_size(size) < size) return malloc(size);
  void *memory = malloc(padded_size(size));
  if (!memory) {
    release_all_held(heap);
    memory = malloc(padded_size(size));
  }
  if (!memory) return malloc(size);
  track(heap, (uint64_t)memory, size, site);
  return memory;
}

static COLD void record_bad_free(Inquiry inquiry, FaultKind kind) {
  if (!__gpubounds_channel) __builtin_trap();
  record_fault(inquiry, kind, false);
}

__attribute__((noinline)) void __gpubounds_free(void *pointer, Site *site) {
  Heap *heap = current_heap();
  uint64_t address = (uint64_t)pointer;
  InquiryState state = {.question = {.site = site, .address = address, .origin = address}, .sought = address};
  Inquiry inquiry = (Inquiry)&state;
  refresh_reads(inquiry);
  find_object(inquiry, false);
  HeapBlock *block = block_at(heap, address);
  if (!block && inquiry->question.object.kind >= OBJECT_FREED_BLOCK && space_of(address) == SPACE_GLOBAL) {
    free(pointer);
  } else if (!block || block->base != address) {
    record_bad_free(inquiry, FAULT_INVALID_FREE);
  } else if (__atomic_exchange_n(&block->kind, OBJECT_FREED_HEAP_BLOCK, __ATOMIC_RELAXED) !=
             OBJECT_HEAP_BLOCK) {
    record_bad_free(inquiry, FAULT_DOUBLE_FREE);
  } else {
    uint32_t turn = __atomic_fetch_add(&heap->held_count, 1, __ATOMIC_RELAXED) % HEAP_HELD_BLOCKS;
    release(heap, __atomic_exchange_n(&heap->held[turn], block - heap->blocks + 1, __ATOMIC_RELAXED));
  }
}
