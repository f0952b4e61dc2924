// Tracks the blocks that kernels allocate.
#pragma once

#include "target.h"

Object heap_find(uint64_t address);
