// Which of the graphs' own allocations are live, in the order of the host's calls. The device's table has
// them all as live, since it cannot follow a graph's progress. The caller holds the lock.
#pragma once

#include "blocks.h"
#include "report/error.h"

// Whether any graph has had an allocation.
bool any_graph_memory(void);
bool is_graph_memory(uint64_t address);

// Which of a graph's allocations has an address depends on how far the graph has run, so those that share
// addresses become one block.
Block *add_graph_block(Block block);
// `release` is the call that frees it, or that has added its node.
void note_graph_release(uint64_t address, const Trace *release);

void allocate_graph_memory(AddressRange range);
void free_graph_memory(uint64_t address);
// For a launch that other work can be ordered within.
void forget_graph_memory(void);

// Fills in the error if the address is in an allocation that was freed.
bool is_freed_graph_memory(uint64_t address, Error *error);
