// Counts launches by how much of them is checked. The caller holds the lock.
#pragma once

#include "kernels.h"

// `flags` are those of the form that runs.
void count_launch(Kernel *kernel, uint32_t flags);
// Takes back the count of a launch that failed.
void discount_launch(Kernel *kernel, uint32_t flags);
void count_unknown_accesses(uint64_t count);

// The kernel of the launch that was `age` launches before the last, or null.
const Kernel *recent_kernel(unsigned age);

void report_coverage(void);
