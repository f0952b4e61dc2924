// Finds the launches in the host's code, and the CUDA calls there that are certain faults.
#pragma once

#include "state.h"

// The results are the walk's `launches` and `findings`. `unit` must outlive it.
HostAnalysis analyse_host_code(Unit *unit);
void host_analysis_destroy(HostAnalysis *host);
