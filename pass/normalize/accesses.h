// Finds the loads, stores, atomics and copies of a function, and gives each a marker.
#pragma once

#include "ir/unit.h"

void mark_accesses(Unit *unit, Value function);

// NVIDIA's maths library, whose own accesses are trusted.
bool is_libdevice(Value function);

// False where other threads may take part or be watching: barriers, shuffles, volatile accesses, unknown
// code.
bool concerns_one_thread(Value instruction);
