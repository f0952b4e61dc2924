// Tracks the blocks that kernels allocate.
#pragma once

#include "inquiry.h"

// Answers as find_object does, and returns whether there is one.
bool find_heap_block(Inquiry inquiry);
