// Two cases of load forwarding, which are all that the warnings know of the device's memory: a table that
// nothing writes after its initialiser, and a load directly after a store to the same address. In neither can
// the thread have changed the value in between.
#pragma once

#include "ir/unit.h"

// The global variable whose first contents `root` has, or null. A local array may be a copy of one.
Value constant_table(const Unit *unit, Value root);

// If `value` loads what its thread has just stored there, that. Else null.
Value just_stored(Value value);
