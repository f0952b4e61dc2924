// Finds how much shared memory a tensor copy takes, which only its tensor map knows.
#pragma once

#include "ir/unit.h"

// For a map among the kernel's arguments it is a box marker, and else the least that any box has. `map` is
// its address, as a pointer or an integer.
Value build_box_bytes(Unit *unit, Value map);
