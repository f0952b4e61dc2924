// Loop versioning, as in LLVM's IRCE, and the same for straight runs of accesses: one test before a region
// stands for many of its checks. If it passes, the region runs without them, and the optimiser is as free
// there as in unchecked code. If not, a copy runs that has them all, so a failed test is never a report.
//
// Threads that take different copies could not meet, so no region has a barrier, a shuffle or a volatile
// access.
#pragma once

#include "form.h"

typedef struct Region {
  Value passes;
  Value start, end; // Placeholders around a run of accesses. A loop has neither.
  BasicBlock header;
  unsigned speculations; // Its copies that assume the likely case: see speculation.h.
} Region;

// These add the twin's regions and build their tests, but leave the flow graph as it is.
void version_loops(Form *twin);
void version_runs(Form *twin);

// The region of a loop that can be copied, made with a test that always passes if it has none yet. Else null.
Region *region_of_loop(Form *twin, const Loop *loop);

// Null if no test stands for this access.
Value region_test_of(Form *form, const Access *access);
