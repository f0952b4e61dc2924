// In debug mode, the ptxas of CUDA 13.0 crashes on a 16-bit atomic in a function with calls, unless an access
// follows it. Unoptimised code stores each result, but ours is promoted, and a check ends the atomic's block.
#pragma once

#include "ir/unit.h"

// Stores to the stack after each such atomic, if the module is built for a debugger.
void store_after_short_atomics(Unit *unit);
