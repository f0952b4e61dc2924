#include "call_promotion.h"

#include "calls.h"

// Another file may have the definition that counts for a weak function.
static bool may_call(Value call, const FlatCopy *flat) {
  Value target = flat->original;
  return flat->is_entry_point && LLVMGlobalGetValueType(target) == LLVMGetCalledFunctionType(call) &&
         !is_kernel(target) && LLVMGetLinkage(target) != LLVMWeakAnyLinkage && is_address_taken(target) &&
         shim_can_promote_call(call, target);
}

void promote_indirect_calls(const FlatCopies *copies, Value function) {
  Value *indirect = NULL;
  FOR_INSTRUCTIONS(call, function)
    if (LLVMIsACallInst(call) && !callee_of(call) && !assembly_of(call) && may_pass_variable(call))
      arrput(indirect, call);
  FOR_EACH(call, indirect)
    FOR_EACH(target, copies->all) {
      if (!may_call(*call, *target)) continue;
      call_flat_copy(shim_promote_call(*call, (*target)->original), *target);
      (*target)->is_called = true;
    }
  arrfree(indirect);
}
