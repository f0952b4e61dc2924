// Follows `#pragma unroll` before the analysis, where a pointer is kept in a local array. The array can then
// be promoted, as it is in unchecked code, and its pointers keep their roots. CUTLASS's iterators are made
// that way.
#pragma once

#include "ir/unit.h"

void unroll_over_pointers(Unit *unit, Value kernel);
