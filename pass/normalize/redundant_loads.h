// Merges the reads that one source line makes of one address, as in `x[i] * x[i]` or an expanded macro.
#pragma once

#include "ir/unit.h"

// The later reads take the first one's value, and its report stands for theirs.
void merge_redundant_loads(Unit *unit, Value function);
