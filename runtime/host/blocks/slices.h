// The parts of a block that a caching allocator hands out. The caller holds the lock.
#pragma once

#include "blocks.h"

void add_slice(uint64_t start, uint64_t size, const Trace *allocation);
void free_slice(uint64_t start, const Trace *release);
// Frees all that lie in a range or, without a trace, forgets them.
void free_slices_between(uint64_t start, uint64_t end, const Trace *release);
