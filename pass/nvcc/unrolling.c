#include "unrolling.h"

#include "ir/loops.h"
#include "normalize/pointers.h"
#include "normalize/roots.h"

enum { TRIP_LIMIT = 8, SIZE_LIMIT = 5000 };

static bool is_in_memory_for_good(Value root) {
  return LLVMIsAGlobalVariable(root) ? !LLVMIsGlobalConstant(root)
                                     : LLVMIsAArgument(root) && !by_value_type(root);
}

static bool has_varying_step(Value pointer) {
  if (LLVMIsAPHINode(pointer) || LLVMIsASelectInst(pointer)) return true;
  for (int i = 1; LLVMIsAGetElementPtrInst(pointer) && i < LLVMGetNumOperands(pointer); ++i)
    if (!LLVMIsConstant(operand(pointer, i))) return true;
  return false;
}

// Unrolling can move a local array into registers, and fold the reads of a table.
static bool may_gain_from_unrolling(Value instruction) {
  if (!is_pointer(instruction) || !has_varying_step(instruction)) return false;
  Value *roots = roots_of(instruction);
  bool may_gain = false;
  FOR_EACH(root, roots) may_gain |= !is_in_memory_for_good(*root);
  arrfree(roots);
  return may_gain;
}

void limit_unrolling(const Loop *loop, unsigned trips) {
  if (trips <= TRIP_LIMIT || !shim_must_unroll(loop) || shim_has_unroll_count(loop) ||
      !is_kernel(LLVMGetBasicBlockParent(shim_loop_header(loop))))
    return;
  Value *body = instructions_in(loop);
  bool is_wasted = false;
  FOR_EACH(instruction, (uint64_t)arrlen(body) * trips > SIZE_LIMIT ? body : NULL)
    is_wasted |= starts_with(callee_name(*instruction), "llvm.nvvm.barrier.cta.sync");
  FOR_EACH(instruction, body) is_wasted = is_wasted && !may_gain_from_unrolling(*instruction);
  if (is_wasted) shim_forbid_unrolling(loop);
  arrfree(body);
}
