// What launches do with the graphs' own allocations. A correct graph orders each use between an allocation
// and its free, so it is correct in every topological order, and one such order is played through at each
// launch. The caller holds the lock.
#pragma once

#include "host/blocks/extents.h"
#include "kernels.h"

typedef enum { MEMORY_ALLOCATED, MEMORY_FREED, MEMORY_USED } MemoryEventKind;

typedef struct {
  MemoryEventKind kind;
  CUgraphNode node;
  AddressRange range;
  const Site *site; // A kernel's first access. Null for a copy.
  uint32_t flags;   // Of a copy, as those of a Site.
} MemoryEvent;

// Sorts a graph's nodes topologically. Frees come as early as they can, so that a use that is not ordered
// with one is likely to follow it.
void sort_nodes(CUgraph graph, CUgraphNode *nodes, size_t count);

// These append to an array. The kernel's proof must have seen the launch last.
void add_kernel_uses(MemoryEvent **events, const Kernel *kernel, CUgraphNode node);
void add_copy_uses(MemoryEvent **events, Copy copy, CUgraphNode node);
void add_allocation_or_free(MemoryEvent **events, CUgraphNode node);

// Removes those of one node, or with null of all.
void remove_uses(MemoryEvent **events, CUgraphNode node);

// Returns whether it is a use after free, and then fills in the error but for the host's stack.
bool play_memory_event(const MemoryEvent *event, Error *error);
