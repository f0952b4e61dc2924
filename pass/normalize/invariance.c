#include "invariance.h"

#include "pointers.h"

#include <assert.h>
#include <llvm-c/DebugInfo.h>

enum { DEPTH_LIMIT = 64 };

bool is_pure(Invariance *invariance, Value instruction) {
  return find_argument(invariance->roots, instruction, &(PlanArgument){0}) || derived_from(instruction) ||
         (!LLVMIsALoadInst(instruction) && shim_is_speculatable(instruction));
}

void add_instructions(Invariance *invariance, const Value *instructions) {
  FOR_EACH(instruction, instructions) memo_add(&invariance->inside, KEY(*instruction));
}

static bool is_invariant_within(Invariance *invariance, Value value, unsigned depth) {
  if (!memo_has(&invariance->inside, KEY(value))) return true;
  if (!memo_has(&invariance->answers, KEY(value))) {
    bool answer =
        depth < DEPTH_LIMIT && !LLVMIsAPHINode(value) && invariance->is_repeatable(invariance, value);
    for (int i = 0; answer && i < LLVMGetNumOperands(value); ++i)
      answer = is_invariant_within(invariance, operand(value, i), depth + 1);
    memo_set_number(&invariance->answers, KEY(value), answer);
  }
  return memo_number(&invariance->answers, KEY(value));
}

bool is_invariant(Invariance *invariance, Value value) { return is_invariant_within(invariance, value, 0); }

Value rematerialize(Invariance *invariance, Value value) {
  if (!memo_has(&invariance->inside, KEY(value))) return value;
  if (!memo_has(&invariance->copies, KEY(value))) {
    assert(!LLVMIsAPHINode(value));
    Value copy = LLVMInstructionClone(value);
    shim_drop_poison_flags(copy); // They may rest on a branch that is not taken here.
    for (int i = 0; i < LLVMGetNumOperands(value); ++i)
      LLVMSetOperand(copy, i, rematerialize(invariance, operand(value, i)));
    LLVMInsertIntoBuilder(invariance->roots->unit->builder, copy);
    LLVMInstructionSetDebugLoc(copy, LLVMInstructionGetDebugLoc(value));
    memo_set(&invariance->copies, KEY(value), copy);
  }
  return memo_get(&invariance->copies, KEY(value));
}

void invariance_destroy(Invariance *invariance) {
  hmfree(invariance->inside);
  hmfree(invariance->answers);
  hmfree(invariance->copies);
}
