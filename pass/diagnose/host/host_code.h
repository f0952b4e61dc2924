// Finds the launches in the host's code, and the CUDA calls there that must fault, by constant propagation
// (state.h). It starts at main, and at each function that can reach CUDA and has a caller that was not
// followed. Such a function starts with unknown arguments and memory, so its results hold for any caller.
#pragma once

#include "state.h"

// The results are its `launches` and `findings`. `unit` must outlive it.
HostAnalysis analyse_host_code(Unit *unit);
void host_analysis_destroy(HostAnalysis *host);
