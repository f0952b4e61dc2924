// A dropped access can keep a loop going for ever: the zero never matches, or a flag is never set.
// So loops that memory controls count their iterations, and now and then leave if the kernel has faulted.
#pragma once

#include "emitter.h"

// Returns a new array of the headers of such loops, and notes whether one may wait for another thread.
BasicBlock *find_open_loops(Emitter *emitter);

void limit_open_loops(Emitter *emitter, const BasicBlock *headers);

// Whether the function has such a loop that may wait for another block, another kernel or the host.
bool polls_global_memory(Analysis *analysis);
