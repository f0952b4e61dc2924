// Recognises the ways in which programs round an integer down to a multiple of an alignment.
#pragma once

#include "ir/unit.h"

typedef struct {
  Value source;      // What is rounded. Null if the value is no rounding.
  Value amount;      // The mask, the divisor or the distance of the shifts.
  LLVMOpcode method; // The `and`, the division or the right shift.
} Rounding;

// `x & -a`, `x & ~(a - 1)`, `x / a * a` or `x >> k << k`.
Rounding read_rounding(Value value);

// The bits that a rounding clears, or zero if they are not the same each time.
uint64_t cleared_bits(Rounding rounding);

// The `a` of a rounding, or null if it is a constant.
Value variable_alignment(Rounding rounding);

// What a rounding takes from its source.
Value build_remainder(Unit *unit, Rounding rounding);

// The `a` of `a - 1`, or null.
Value above_low_mask(Value value);

bool is_negation(Value value);
