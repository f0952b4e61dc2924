// A twin drops what leaves the bounds that it is given, so it cannot take a root that may be another block's
// pointer, shifted. The entry runs instead, and is the root's trial: if it ends, and no kernel of the context
// has ever gone from a root's block to another, the root is trusted from then on. The caller holds the lock.
#pragma once

#include "kernels.h"

// Adds to an array the roots that may be displaced, and have just kept the kernel's twins from running.
void collect_doubtful_roots(const Kernel *kernel, uint64_t **roots);

// Call this after the entry has been sent to a stream of `home`.
void begin_trial(Context *context, const uint64_t *roots, Context *home, CUstream stream);
void conclude_trials(Context *context);
