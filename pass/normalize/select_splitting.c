#include "select_splitting.h"

#include "ir/build.h"
#include "markers.h"
#include "pointers.h"
#include "roots.h"
#include "simplify.h"

enum { SPLIT_LIMIT = 64 };

// Among the operands of a load, a store or a step from one pointer to another.
static unsigned address_position(Value instruction) { return LLVMIsAStoreInst(instruction) ? 1 : 0; }

// The select that the address of a load or store follows from, or null.
static Value choice_behind(Value access) {
  if (!LLVMIsALoadInst(access) && !LLVMIsAStoreInst(access)) return NULL;
  Value pointer = operand(access, address_position(access));
  if (!is_access_marker(pointer) || LLVMGetNextUse(LLVMGetFirstUse(pointer))) return NULL;
  while (derived_from(pointer) && !LLVMIsAIntToPtrInst(pointer)) pointer = derived_from(pointer);
  if (!LLVMIsASelectInst(pointer)) return NULL;
  Value *roots = roots_of(pointer);
  bool is_worth = arrlen(roots) == 2;
  FOR_EACH(root, roots) is_worth &= !is_marked_read(*root);
  arrfree(roots);
  return is_worth ? pointer : NULL;
}

// Repeats the steps from `choice` to `value` for one side of the choice.
static Value repeat_for(Unit *unit, Value value, Value choice, unsigned side) {
  if (value == choice) return operand(choice, side);
  unsigned position = address_position(value);
  Value copy = LLVMInstructionClone(value);
  LLVMSetOperand(copy, position, repeat_for(unit, operand(value, position), choice, side));
  LLVMSetCurrentDebugLocation2(unit->builder, NULL);
  LLVMInsertIntoBuilder(unit->builder, copy);
  return copy;
}

static void split(Unit *unit, Value access, Value choice) {
  Value marker = operand(access, address_position(access));
  mark_as_alternative(unit, marker);
  Fork fork = build_even_fork(unit, access, operand(choice, 0));
  Value second = repeat_for(unit, access, choice, 2);
  build_in(unit, fork.usual);
  Value first = repeat_for(unit, access, choice, 1);
  build_before(unit, access);
  if (LLVMIsALoadInst(access))
    LLVMReplaceAllUsesWith(access, build_phi(unit, first, fork.usual, second, fork.rare));
  LLVMInstructionEraseFromParent(access);
  LLVMInstructionEraseFromParent(marker);
}

void split_selects(Unit *unit, Value kernel) {
  unsigned count = 0;
  FOR_INSTRUCTIONS(access, kernel) {
    Value choice = count < SPLIT_LIMIT ? choice_behind(access) : NULL;
    if (choice) split(unit, access, choice);
    count += choice != NULL;
  }
  if (count) simplify(unit, kernel);
}
