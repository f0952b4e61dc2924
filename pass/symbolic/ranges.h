// Symbolic range analysis: bounds a polynomial under a guard, as a node of the range program. Interval
// arithmetic alone forgets how terms are related, so it also substitutes the guard's facts, splits cases and
// cancels quotients against remainders. Each rewrite is an identity over the integers, and a side condition
// that fails makes its result unbounded, so the intersection of any of the results is sound.
#pragma once

#include "guards.h"

Node bound(Analysis *analysis, Poly value, const Guard *guard);

bool is_quotient(const Symbol *symbol);
Poly remainder_of(Analysis *analysis, const Symbol *quotient);
