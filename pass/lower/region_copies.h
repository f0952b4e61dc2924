// Gives each region its two copies: one without the checks that its test stands for, and one with them.
#pragma once

#include "versioning.h"

// Makes the copies, once the checks are in place, and frees `regions`. Returns whether there were any.
// Afterwards `open_loops` has the headers of the copies that could run for ever.
bool split_regions(Emitter *emitter, Regions *regions, BasicBlock **open_loops);

// Such an array only stays in registers if the loop is unrolled.
bool indexes_local_array(const Loop *loop);
