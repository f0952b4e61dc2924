// Small questions about loops as they are written.
#pragma once

#include "ir.h"

// `for (counter = first; counter < limit; counter += step)`, or with `<=`, tested in the loop's header.
// The limit may be wider than the counter. Nothing says yet that it or the step stays the same.
typedef struct {
  Value counter, first, limit, step;
  bool is_unsigned, includes_limit;
} InductionVariable;

bool match_induction_variable(const Loop *loop, InductionVariable *induction);

Value incoming_from(Value phi, BasicBlock block);
static inline bool is_defined_in(const Loop *loop, Value value) {
  return LLVMIsAInstruction(value) && shim_loop_contains(loop, block_of(value));
}
bool leaves_loop(const Loop *loop, BasicBlock block);

// These return new arrays.
Value *instructions_in(const Loop *loop);
const Loop **loops_of(const Flow *flow, Value function);

// The new block through which all edges from outside now enter the loop.
BasicBlock gather_entrances(const Loop *loop);
