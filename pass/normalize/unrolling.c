#include "unrolling.h"

#include "field_splitting.h"
#include "pointers.h"
#include "simplify.h"

static bool loads_pointer_from_variable(Value function) {
  FOR_INSTRUCTIONS(load, function) {
    if (!LLVMIsALoadInst(load) || !is_pointer(load)) continue;
    Value root = operand(load, 0);
    while (derived_from(root)) root = derived_from(root);
    if (LLVMIsAAllocaInst(root)) return true;
  }
  return false;
}

// An inner loop's count may only be known once the outer one is unrolled.
void unroll_over_pointers(Unit *unit, Value kernel) {
  enum { ROUND_LIMIT = 6, SIZE_LIMIT = 150000 };
  for (int round = 0;
       round < ROUND_LIMIT && instruction_count(kernel) < SIZE_LIMIT && loads_pointer_from_variable(kernel);
       ++round) {
    size_t before = instruction_count(kernel);
    shim_unroll_fully(unit->compiler->simplifier, kernel);
    simplify(unit, kernel);
    split_fields(unit, kernel);
    if (instruction_count(kernel) == before) return;
  }
}
