// Chooses the twin or the checked entry for each launch.
#pragma once

#include "call.h"
#include "kernels.h"

typedef struct {
  uint64_t proven, checked, unchecked;
} LaunchCounts;

// The caller holds the lock for these.
LaunchCounts *launch_counts(void);

// The kernel of the launch that was `age` launches before the last, or null.
const Kernel *recent_kernel(unsigned age);

// For a launch that the runtime cannot redirect, now or later from a graph. `values->arguments` may be null.
void prepare_checked_entry(Call *call, Kernel *kernel, const LaunchValues *values);
