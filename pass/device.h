// Gives each kernel its checked entry, its twin and its plan.
#pragma once

#include "ir/unit.h"

void instrument_device(Unit *unit);
// Gives the same warnings, and leaves the module unfit for use.
void examine_device(Unit *unit);
