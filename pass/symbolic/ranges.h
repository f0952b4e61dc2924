// Finds the range of a polynomial under a guard, as a node of the range program.
// Every step rewrites it by an identity over the integers, so any choice of steps is sound.
#pragma once

#include "guards.h"

Node bound(Analysis *analysis, Poly value, const Guard *guard);

bool is_quotient(const Symbol *symbol);
Poly remainder_of(Analysis *analysis, const Symbol *quotient);
