// Leads the walk through branches, loops and calls.
#pragma once

#include "state.h"

// Runs a function whose caller is not known. It takes `memory` over.
void run_from(HostAnalysis *host, Value function, Memory memory);
