// Which functions can be entered from outside their file's direct calls, and how checked forms take their
// place.
#pragma once

#include "ir/unit.h"

// Whether a device function can be called through a pointer or from another file.
bool is_entry_point(const Unit *unit, Value function);

// Whether a flat function calls through a pointer or into another file.
bool calls_unknown_code(Value function);

// Gives `checked` the name, linkage and address of `original`, which keeps only its direct callers.
void take_place_of(Value checked, Value original);

// For the twin of a kernel that needs few registers.
void keep_full_occupancy(const Unit *unit, Value twin);
void name_twin(Value twin, Value entry, const char *suffix);

// `twin` may be `kernel` itself; otherwise `kernel` is left without a body.
void install_kernel(Unit *unit, Value kernel, Value entry, Value twin, bool polls);
