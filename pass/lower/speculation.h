// Speculation, for loops that no test can stand for: searches, walks along links and loops over arrays of
// pointers.
//
// A loop that only reads can be run again. So a first copy records nothing and makes no call, and its lookups
// assume the likely case. Where a comparison or an assumption fails, the copy with all checks starts the loop
// afresh.
#pragma once

#include "versioning.h"

// Marks the twin's regions, and leaves the flow graph as it is.
void choose_speculative_loops(Form *twin);
// Pointers from an array are either the starts of blocks, or all lie in one pool. This adds a copy that
// assumes the pool.
void allow_second_speculation(Form *twin);

// `from` branches to the region's loop and to its `copy`. Returns the header of the loop that keeps its
// checks.
BasicBlock speculate(Form *twin, const Region *region, BasicBlock from, BasicBlock copy);
