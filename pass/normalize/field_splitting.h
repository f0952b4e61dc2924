// One array that is indexed by a variable keeps a whole local struct in memory, and so hides the pointers
// and sizes beside it from the analysis. This moves those fields into variables of their own.
#pragma once

#include "ir/unit.h"

void split_fields(Unit *unit, Value kernel);
