// Gives one marker to the accesses that one line of inline PTX makes in one basic block, at constant
// distances from one pointer. Its bytes reach from the lowest to the highest of theirs, which are both
// accessed, so it fits in an object exactly if all of them do.
#pragma once

#include "ir/unit.h"

void merge_ranges(Unit *unit, Value function);
