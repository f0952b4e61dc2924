// Rebuilds each pointer that is cast from an integer as arithmetic on the pointer that went into the integer,
// so that it has a root like any other.
//
// Every step adds exactly what the integer's step added, so no address changes. An integer without one clear
// base (provenance.h) stays as it is, and its object is looked up on the device.
#pragma once

#include "ir/unit.h"

void rebuild_integer_addresses(Unit *unit, Value function);
