// Leads the walk through branches, loops and calls.
#pragma once

#include "walk.h"

// Runs a function whose caller is not known. It takes `memory` over.
void run_from(Walk *walk, Value function, Memory memory);
