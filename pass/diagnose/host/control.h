// Propagates states through branches, loops and calls. A loop is unrolled while every path agrees on whether
// it goes on, and is otherwise iterated to a fixed point. A value that changes is widened to top at once, so
// that ends soon; nothing is reported until the state holds for every iteration.
#pragma once

#include "state.h"

// Runs a function whose caller is not known. It takes `memory` over.
void run_from(HostAnalysis *host, Value function, Memory memory);
