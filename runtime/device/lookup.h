// Finds the object at an address, in whichever record knows its kind of memory.
#pragma once

#include "inquiry.h"

// Takes `sought`, and answers in the question's object. A block that is freed only for later kernels is live.
// With `is_root`, it sets `note`, and finds the block that the table's note on the pointer names, if it has
// one. Returns whether even the object's bounds may be those of a later kernel.
bool find_object(Inquiry inquiry, bool is_root);

void count_unknown_access(void);
