// Finds the values that are affine in a loop's induction variable: a multiple of it plus something invariant.
// If such a value is computed without overflow at the first and the last iteration, all others lie between
// those two.
#pragma once

#include "normalize/invariance.h"

typedef struct {
  Invariance invariance;
  Value counter; // The induction variable, or null.
  Memo answers, copies;
} Affine;

// For the instructions that are then added to its invariance.
Affine affine_create(Roots *roots);
void affine_destroy(Affine *affine);

// Invariant values are affine too.
bool is_affine(Affine *affine, Value value);

// Builds what `value` is while the counter is `count`, and adds to `*is_exact` that nothing overflows there.
Value build_at_count(Affine *affine, Value value, Value count, Value *is_exact);
// `operation` names a signed intrinsic with overflow, such as "sadd".
Value build_exactly(Unit *unit, const char *operation, Value a, Value b, Value *is_exact);
Value narrow_exactly(Unit *unit, Value value, Type type, Value *is_exact);
