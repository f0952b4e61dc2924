// Gives each kernel its checked entry, its twin and its plan.
#pragma once

#include "ir/unit.h"

void instrument_device(Unit *unit);
