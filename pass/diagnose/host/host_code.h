// Finds the launches in the host's code, and the CUDA calls there that are certain faults.
#pragma once

#include "walk.h"

// The results are the walk's `launches` and `findings`. `unit` must outlive it.
Walk walk_host_code(Unit *unit);
void walk_destroy(Walk *walk);
