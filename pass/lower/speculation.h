// A loop that only reads can be run again. An attempt at it records no faults, and has no calls to get in the
// optimiser's way. Where a check fails, a quick lookup misses or the loop goes on for very long, the careful
// copy starts afresh.
#pragma once

#include "versioning.h"

// `from` branches to the region's loop and to its `copy`. Returns the header of the careful loop.
BasicBlock make_attempts(Emitter *emitter, const Region *region, BasicBlock from, BasicBlock copy);
