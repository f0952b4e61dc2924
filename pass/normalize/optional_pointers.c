#include "optional_pointers.h"

#include "ir/build.h"
#include "roots.h"

enum { DEPTH_LIMIT = 4 };

// The root beside null, if there is only one and it is known wherever the choice is made.
static Value other_root(const Flow *flow, Value choice) {
  Value *roots = roots_of(choice);
  Value root = NULL;
  if (arrlen(roots) == 2 && (LLVMIsNull(roots[0]) || LLVMIsNull(roots[1])))
    root = roots[LLVMIsNull(roots[0])];
  arrfree(roots);
  if (!root || LLVMTypeOf(root) != LLVMTypeOf(choice)) return NULL;
  if (!LLVMIsAInstruction(root)) return root;
  bool is_earlier =
      block_of(root) != block_of(choice) || (LLVMIsASelectInst(choice) && shim_comes_before(root, choice));
  return is_earlier && shim_dominates(flow, block_of(root), block_of(choice)) ? root : NULL;
}

// Whether the choice does not take a null of its own where `condition` is as `holds` says.
static bool rules_out_null(Value choice, Value condition, bool holds, int depth) {
  if (LLVMIsASelectInst(choice) && operand(choice, 0) == condition)
    return !LLVMIsNull(operand(choice, 2 - holds));
  if (LLVMIsAICmpInst(condition))
    return operand(condition, 0) == choice && LLVMIsNull(operand(condition, 1)) &&
           LLVMGetICmpPredicate(condition) == (holds ? LLVMIntNE : LLVMIntEQ);
  bool is_short_circuit = LLVMIsASelectInst(condition) &&
                          operand(condition, 1 + holds) == LLVMConstInt(LLVMTypeOf(condition), !holds, false);
  if (depth == DEPTH_LIMIT || (!is_short_circuit && opcode_of(condition) != (holds ? LLVMAnd : LLVMOr)))
    return false;
  return rules_out_null(choice, operand(condition, 0), holds, depth + 1) ||
         rules_out_null(choice, operand(condition, is_short_circuit ? 2 - holds : 1), holds, depth + 1);
}

static bool is_tested_before(const Flow *flow, Value choice, BasicBlock block) {
  for (; block != block_of(choice) && shim_immediate_dominator(flow, block);
       block = shim_immediate_dominator(flow, block)) {
    BasicBlock *predecessors = predecessors_of(block);
    Value branch = arrlen(predecessors) == 1 ? LLVMGetBasicBlockTerminator(*predecessors) : NULL;
    arrfree(predecessors);
    if (LLVMIsABranchInst(branch) && LLVMIsConditional(branch) &&
        LLVMGetSuccessor(branch, 0) != LLVMGetSuccessor(branch, 1) &&
        rules_out_null(choice, LLVMGetCondition(branch), LLVMGetSuccessor(branch, 0) == block, 0))
      return true;
  }
  return false;
}

static Value build_refined(Unit *unit, Value choice, Value root) {
  Value copy = LLVMInstructionClone(choice);
  build_before(unit, choice);
  LLVMInsertIntoBuilder(unit->builder, copy);
  for (int i = 0; i < LLVMGetNumOperands(copy); ++i)
    if (LLVMIsAConstantPointerNull(operand(copy, i))) LLVMSetOperand(copy, i, root);
  return copy;
}

static void refine(Unit *unit, const Flow *flow, Value choice) {
  Value root = other_root(flow, choice);
  Value *users = root ? users_of(choice) : NULL;
  Value refined = NULL;
  FOR_EACH(user, users) {
    if (LLVMIsAPHINode(*user) || !is_tested_before(flow, choice, block_of(*user))) continue;
    if (!refined) refined = build_refined(unit, choice, root);
    for (int i = 0; i < LLVMGetNumOperands(*user); ++i)
      if (operand(*user, i) == choice) LLVMSetOperand(*user, i, refined);
  }
  arrfree(users);
}

static bool may_choose_null(Value instruction) {
  if (!is_merge(instruction)) return false;
  for (int i = 0; i < LLVMGetNumOperands(instruction); ++i)
    if (LLVMIsAConstantPointerNull(operand(instruction, i))) return true;
  return false;
}

void refine_optional_pointers(Unit *unit, Value function) {
  Flow *flow = NULL;
  FOR_INSTRUCTIONS(instruction, function) {
    if (!may_choose_null(instruction)) continue;
    if (!flow) flow = shim_flow_create(function);
    refine(unit, flow, instruction);
  }
  if (flow) shim_flow_destroy(flow);
}
