// Recognises how a phi's value changes around a loop, or merges after a branch.
#pragma once

#include "analysis.h"

Poly translate_phi(Analysis *analysis, Value phi);
Poly counter_of(Analysis *analysis, const Loop *loop);

// The loop that `block` is the header of, or null.
const Loop *loop_headed_by(const Analysis *analysis, BasicBlock block);

// The phi of a branch that `pointer` is derived from, also by the steps of loops; or null.
Value merge_behind(Analysis *analysis, Value pointer);
