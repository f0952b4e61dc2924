// Must-execute analysis: whether an access certainly runs in one thread and iteration. It does if every path
// that the intervals cannot rule out reaches it, with no call on the way that could end the thread, and if
// the earlier iterations of its loops cannot leave them.
#pragma once

#include "interpreter.h"

// The interpreter's box holds one value of each chosen variable. Loops that do not hold the access are taken
// to end. Unless the thread is chosen, the answer is for the threads that run the access at all.
bool must_execute(Interpreter *interpreter);
