// Induction variable analysis: translates phis. An affine recurrence, `start + step * counter`, becomes a
// polynomial in its loop's counter, which is exact modulo 2^bits because the step is loop-invariant. A
// geometric recurrence, an add recurrence whose step differs between threads, and a phi after a branch each
// become a symbol. Any other phi is opaque.
#pragma once

#include "analysis.h"

Poly translate_phi(Analysis *analysis, Value phi);
Poly counter_of(Analysis *analysis, const Loop *loop);

// The loop that `block` is the header of, or null.
const Loop *loop_headed_by(const Analysis *analysis, BasicBlock block);

// The phi of a branch that `pointer` is derived from, also by the steps of loops; or null.
Value phi_behind(Analysis *analysis, Value pointer);

// A new array of the values that reach a phi through phis alone, or null if they are too many.
Value *choices_of(Value phi);
