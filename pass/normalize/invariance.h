// Loop invariance, for any set of instructions: a value is invariant if it is defined outside the set, or is
// computed from invariant values by an instruction that can be repeated elsewhere. Such a value can be
// rematerialised: computed afresh at another place that the values from outside dominate.
#pragma once

#include "roots.h"

typedef struct Invariance Invariance;
struct Invariance {
  Roots *roots;
  // Whether the instruction gives the same result from the same operands, and is safe at that other place.
  bool (*is_repeatable)(Invariance *invariance, Value instruction);
  Memo inside;
  Memo answers;
  Memo copies; // What stands for a value of the set.
};

// Arithmetic, markers and reads of the kernel's arguments.
bool is_pure(Invariance *invariance, Value instruction);

void add_instructions(Invariance *invariance, const Value *instructions);
bool is_invariant(Invariance *invariance, Value value);
// At the builder's position. A value that is not invariant must be computed from some that have copies.
Value rematerialize(Invariance *invariance, Value value);
void invariance_destroy(Invariance *invariance);
