#include "loop_limits.h"

#include "accesses.h"
#include "ir/loops.h"
#include "markers.h"
#include "pointers.h"

enum { MOVE_LIMIT = 16 };

static bool is_private_memory(Value root) {
  return LLVMIsAAllocaInst(root) ||
         (LLVMIsAGlobalVariable(root) && address_space(root) == ADDRESS_SPACE_SHARED);
}

// No other pointer of the kernel's can lead there.
static bool is_apart_from(Value root, Value other) {
  if (root == other || !LLVMIsAArgument(root) || !is_kernel(LLVMGetParamParent(root))) return false;
  return is_private_memory(other) ||
         (LLVMIsAArgument(other) &&
          attribute_at(LLVMGetParamParent(root), parameter_index(root) + 1, "noalias"));
}

static bool may_overlap(Value first, Value second) {
  while (derived_from(first)) first = derived_from(first);
  while (derived_from(second)) second = derived_from(second);
  return !is_apart_from(first, second) && !is_apart_from(second, first);
}

static bool may_change(Value instruction, Value pointer) {
  if (!concerns_one_thread(instruction)) return true;
  if (LLVMIsAStoreInst(instruction)) return may_overlap(pointer, operand(instruction, 1));
  if (is_access_marker(instruction) || is_member_marker(instruction) || is_lifetime_marker(instruction))
    return false;
  bool may_write = LLVMIsACallInst(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
                   LLVMIsAAtomicCmpXchgInst(instruction);
  for (int i = 0; may_write && i < LLVMGetNumOperands(instruction) - !!LLVMIsACallInst(instruction); ++i)
    if (is_pointer(operand(instruction, i)) && may_overlap(pointer, operand(instruction, i))) return true;
  return false;
}

// Lists what has to move, operands first. The header always runs, so none of it is speculated.
static bool collect(const Loop *loop, const Value *body, Value value, Value **moves, int *budget) {
  if (!LLVMIsAInstruction(value) || !shim_loop_contains(loop, block_of(value))) return true;
  if (--*budget < 0 || LLVMIsAPHINode(value)) return false;
  if (LLVMIsALoadInst(value)) {
    FOR_EACH(instruction, body)
      if (may_change(*instruction, operand(value, 0))) return false;
  } else if (!is_access_marker(value) && !is_member_marker(value) && !shim_is_speculatable(value)) {
    return false;
  }
  for (int i = 0; i < LLVMGetNumOperands(value); ++i)
    if (!collect(loop, body, operand(value, i), moves, budget)) return false;
  arrput(*moves, value);
  return true;
}

static void hoist_limit(const Loop *loop, Value limit) {
  Value *body = instructions_in(loop);
  Value *moves = NULL;
  int budget = MOVE_LIMIT;
  bool reads_memory = false;
  bool can_move = collect(loop, body, limit, &moves, &budget);
  FOR_EACH(move, moves) reads_memory |= LLVMIsALoadInst(*move) != NULL;
  Value position = can_move && reads_memory ? LLVMGetBasicBlockTerminator(gather_entrances(loop)) : NULL;
  FOR_EACH(move, position ? moves : NULL)
    if (block_of(*move) != block_of(position)) shim_move_before(*move, position);
  arrfree(moves);
  arrfree(body);
}

void hoist_loop_limits(Value function) {
  Flow *flow = shim_flow_create(function);
  const Loop **loops = loops_of(flow, function);
  FOR_EACH(loop, loops) {
    Ascent ascent;
    if (shim_is_innermost(*loop) && read_ascent(*loop, &ascent)) hoist_limit(*loop, ascent.limit);
  }
  arrfree(loops);
  shim_flow_destroy(flow);
}
