#include "loops.h"

Value incoming_from(Value phi, BasicBlock block) {
  unsigned index = 0;
  while (LLVMGetIncomingBlock(phi, index) != block) ++index;
  return LLVMGetIncomingValue(phi, index);
}

bool match_induction_variable(const Loop *loop, InductionVariable *induction) {
  BasicBlock header = shim_loop_header(loop);
  Value branch = LLVMGetBasicBlockTerminator(header);
  if (!shim_loop_latch(loop) || !shim_loop_entrance(loop) || !LLVMIsABranchInst(branch) ||
      !LLVMIsConditional(branch) || shim_loop_contains(loop, LLVMGetSuccessor(branch, 1)))
    return false;
  Value test = LLVMGetCondition(branch);
  if (!LLVMIsAICmpInst(test) || LLVMGetICmpPredicate(test) < LLVMIntUGT) return false;
  Value tested = operand(test, !compares_less(test));
  Value counter = LLVMIsASExtInst(tested) || LLVMIsAZExtInst(tested) ? operand(tested, 0) : tested;
  if (!LLVMIsAPHINode(counter) || !is_integer(counter) || block_of(counter) != header) return false;
  Value next = incoming_from(counter, shim_loop_latch(loop));
  if (opcode_of(next) != LLVMAdd || (operand(next, 0) != counter && operand(next, 1) != counter))
    return false;
  *induction = (InductionVariable){.counter = counter,
                                   .first = incoming_from(counter, shim_loop_entrance(loop)),
                                   .limit = operand(test, compares_less(test)),
                                   .step = operand(next, operand(next, 0) == counter),
                                   .is_unsigned = !compares_signed(test) || LLVMIsAZExtInst(tested),
                                   .includes_limit = !compares_strictly(test)};
  return true;
}

Value *instructions_in(const Loop *loop) {
  Value *instructions = NULL;
  unsigned count = 0;
  const BasicBlock *blocks = shim_loop_blocks(loop, &count);
  for (unsigned i = 0; i < count; ++i)
    for (Value each = LLVMGetFirstInstruction(blocks[i]); each; each = LLVMGetNextInstruction(each))
      arrput(instructions, each);
  return instructions;
}

const Loop **loops_of(const Flow *flow, Value function) {
  const Loop **loops = NULL;
  FOR_BLOCKS(block, function) {
    const Loop *loop = shim_loop_of(flow, block);
    if (loop && shim_loop_header(loop) == block) arrput(loops, loop);
  }
  return loops;
}

bool leaves_loop(const Loop *loop, BasicBlock block) {
  Value branch = LLVMGetBasicBlockTerminator(block);
  for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); ++i)
    if (!shim_loop_contains(loop, LLVMGetSuccessor(branch, i))) return true;
  return false;
}

BasicBlock gather_entrances(const Loop *loop) {
  BasicBlock *from = predecessors_of(shim_loop_header(loop));
  for (ptrdiff_t i = arrlen(from) - 1; i >= 0; --i)
    if (shim_loop_contains(loop, from[i])) arrdel(from, i);
  BasicBlock entrance = shim_gather_edges(from, arrlen(from), shim_loop_header(loop));
  arrfree(from);
  return entrance;
}
