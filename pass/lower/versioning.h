// One test before an innermost loop, or before a run of accesses, can stand for many checks. If it passes,
// the region runs without them, and the optimiser is as free there as in unchecked code. If not, a copy runs
// that has them all. So a failed test is never a report.
#pragma once

#include "emitter.h"

typedef struct {
  Value passes;
  Value start, end; // Placeholders around a run of accesses. A loop has neither.
  BasicBlock header;
  bool is_open;    // The loop is not counted.
  bool is_attempt; // See attempts.h.
} Region;

typedef struct {
  Region *all;
  Memo by_access;
  Memo attempted; // The instructions in attempts.
} Regions;

// Builds the tests, and leaves the flow graph as it is.
Regions find_regions(Emitter *emitter, const Access *accesses);

// Null if no test stands for this access.
Value region_test_of(Regions *regions, const Access *access);
