// Gives `q = p ? p + i : nullptr` one root where it is used under `if (q)`. There it cannot be null, so the
// uses get a copy of the choice that has `p` in the place of null.
#pragma once

#include "ir/unit.h"

void refine_optional_pointers(Unit *unit, Value function);
