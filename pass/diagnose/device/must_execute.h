// Whether an execution of an access certainly takes place.
#pragma once

#include "interpreter.h"

// The trial's box holds one value of each chosen variable. Loops that do not hold the access are taken to
// end. Unless the thread is chosen, the answer is for the threads that run the access at all.
bool must_execute(Interpreter *interpreter);
