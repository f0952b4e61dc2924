// The sizes that slices and blocks of pools had when they were passed to checked entries. By the time that
// such a launch runs, the table may have later bounds at the address, and only the host can still tell an
// overrun. The caller holds the lock.
#pragma once

#include "kernels.h"

// Call this for a launch of the entry, after its twin was refused. Returns whether the reason was that it may
// leave such a block.
bool remember_arguments(const Kernel *kernel);

// The largest block that started at `root` in the kernel's recent launches. It is unknown if any had none.
Object largest_argument(const Kernel *kernel, uint64_t root);

// Call this when all of the context's launches have ended, and their records have been read.
void forget_arguments(Context *context);
