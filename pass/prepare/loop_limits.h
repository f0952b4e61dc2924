// Reads the limit of `for (j = starts[i]; j < starts[i + 1]; ++j)` once, where the loop cannot change it.
#pragma once

#include "ir/unit.h"

void hoist_loop_limits(Value function);
