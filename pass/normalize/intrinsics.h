// Marks the accesses of NVVM intrinsics and inline PTX. Their addresses often pass through integers, so this
// runs on a flat copy, where those can be traced.
#pragma once

#include "ir/unit.h"

typedef struct {
  Value instruction;
  const char *reason;
} UncheckedAccess;

// Returns a new array of the accesses that it had to leave unmarked.
UncheckedAccess *mark_special_accesses(Unit *unit, Value function);
