// Turns an access through `c ? a : b` into one of two accesses, where `a` and `b` lead into different
// objects. Each can then be proven, and the variables behind a call such as `std::max(x, y[i])` can be
// promoted.
#pragma once

#include "ir/unit.h"

void split_selects(Unit *unit, Value kernel);
