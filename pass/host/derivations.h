// Tells the runtime which pointer each of the host's pointers was computed from. `chunk - first` and
// `start + too_much` can be the same number, and only the host's arithmetic says which block is meant.
//
// It runs on simplified code, and only where a computed pointer leaves the function's registers. A derivation
// that it passes over is safe: the runtime gives a pointer of unknown origin the benefit of the doubt.
#pragma once

#include "ir/unit.h"

void announce_derivations(Unit *unit);
