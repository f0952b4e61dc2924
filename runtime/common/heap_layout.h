// The device's record of its own heap (`malloc` and `new` in kernels). The host allocates it and reads its
// leaks.
#pragma once

#include "object.h"
#include "site.h"

enum {
  HEAP_CELL_BITS = 5, // Blocks are padded so that no two share a cell.
  HEAP_HELD_BLOCKS = 1024,
};

typedef struct {
  uint64_t base;
  uint64_t size;
  const Site *site;
  uint32_t kind; // An ObjectKind.
} HeapBlock;

// The heap is one range of addresses, so its cells are told apart by their address modulo `cell_count`.
typedef struct Heap {
  uint64_t cell_count; // A power of two.
  uint64_t start, end; // Of all blocks so far.
  uint32_t *owners;    // For each cell, the cell in which its block starts.
  HeapBlock *blocks;   // One for every two cells: no block is smaller.
  uint32_t held_count;
  uint32_t held[HEAP_HELD_BLOCKS]; // One more than an index into `blocks`.
} Heap;
