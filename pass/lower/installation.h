// Puts the finished forms into the module: under the names that the runtime and the linker look for, and with
// limits on registers under which they launch wherever the unchecked kernel would.
#pragma once

#include "form.h"

// Gives `checked` the name, linkage and address of `original`, which keeps only its direct callers.
void take_place_of(Value checked, Value original);

// `polls` is whether the kernel may wait for another.
void install_entry(Unit *unit, Value entry, Value kernel, bool polls);
// The twin may be the unchecked kernel itself.
void install_twin(Value twin, Value entry, const char *suffix);

// Limits the registers of a tiny twin that follows one pointer. It needs the form's roots.
void keep_full_occupancy(Form *twin);

// Removes `setmaxnreg` from a form that calls the device runtime.
void drop_register_hints(Form *form);
