// Guesses whether a function would fit in few registers, as ptxas will only tell after the pass has run.
#pragma once

#include "ir/unit.h"

bool is_light(const Unit *unit, Value function);
