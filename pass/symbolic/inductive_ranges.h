// Bounds the phis that go round a ring of a few values, such as the stage of a pipeline and the offsets that
// move with it.
#pragma once

#include "common/range.h"
#include "ir/ir.h"

// Returns whether the phi, read as signed, stays within a narrow range. It is interval analysis by iteration
// from the empty range (Cousot and Cousot, 1977), so what it gives is an invariant.
bool find_inductive_range(Value phi, Range *range);

// How far a phi is from its first value: a multiple of `step`, by a factor in `factors`.
typedef struct {
  Range factors;
  int64_t step;
} Orbit;

// For a phi of the loop's header that moves by constants, which other such phis pick. The loop is followed
// until all of them are as they were at its start, from where on it can only repeat itself.
bool find_orbit(LLVMTargetDataRef layout, const Loop *loop, Value phi, Orbit *orbit);
