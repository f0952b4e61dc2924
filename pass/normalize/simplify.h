// Brings a marked function into SSA form.
#pragma once

#include "ir/unit.h"

// Removes the markers of accesses that stay inside a variable by constants alone, and promotes the
// variables that this frees, until nothing changes.
void simplify(Unit *unit, Value function);
