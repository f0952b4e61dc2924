#include "unroll_limit.h"

#include "ir/loops.h"
#include "normalize/roots.h"

enum { TRIP_LIMIT = 8, SIZE_LIMIT = 5000 };

static bool is_in_memory_for_good(Value root) {
  return LLVMIsAGlobalVariable(root) ? !LLVMIsGlobalConstant(root)
                                     : LLVMIsAArgument(root) && !by_value_type(root);
}

static bool has_varying_step(Value pointer) {
  if (!LLVMIsAGetElementPtrInst(pointer)) return is_merge(pointer);
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(function_of(pointer)));
  return !gep_constant_offset(layout, pointer, &(int64_t){0});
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

static bool has_barrier(const Value *body) {
  FOR_EACH(instruction, body)
    if (starts_with(callee_name(*instruction), "llvm.nvvm.barrier.cta.sync")) return true;
  return false;
}

static bool is_unrolling_wasted(const Value *body, unsigned trips) {
  if ((uint64_t)arrlen(body) * trips <= SIZE_LIMIT || !has_barrier(body)) return false;
  FOR_EACH(instruction, body)
    if (may_gain_from_unrolling(*instruction)) return false;
  return true;
}

void limit_unrolling(const Loop *loop, unsigned trips) {
  if (trips <= TRIP_LIMIT || !shim_must_unroll(loop) || shim_has_unroll_count(loop) ||
      !is_kernel(LLVMGetBasicBlockParent(shim_loop_header(loop))))
    return;
  Value *body = instructions_in(loop);
  if (is_unrolling_wasted(body, trips)) shim_forbid_unrolling(loop);
  arrfree(body);
}
