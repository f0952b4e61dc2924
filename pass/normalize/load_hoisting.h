// Reads pointers and integers once before a loop that cannot change them, as the optimiser does in unchecked
// code. They are then looked up once, and the accesses that follow from them can be tested before the loop.
#pragma once

#include "ir/unit.h"

void hoist_invariant_reads(Unit *unit, Value kernel, bool is_optimised);
