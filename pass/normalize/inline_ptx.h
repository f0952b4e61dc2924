// Marks the memory operands of inline PTX.
#pragma once

#include "ir/unit.h"

// Returns why an operand stays unchecked, or null.
const char *mark_inline_ptx(Unit *unit, Value call);
