// The little that is known of what the device's memory holds.
#pragma once

#include "ir/unit.h"

// The global variable whose first contents `root` has, or null. A local array may be a copy of one.
Value constant_table(const Unit *unit, Value root);

// If `value` loads what its thread has just stored there, that. Else null.
Value just_stored(Value value);
