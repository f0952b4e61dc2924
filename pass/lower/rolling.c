#include "rolling.h"

#include "comparisons.h"
#include "ir/loops.h"
#include "normalize/pointers.h"
#include "versioning.h"

// Such an array only stays in registers if the loop is unrolled.
static bool indexes_local_array(const Loop *loop) {
  Value *body = instructions_in(loop);
  bool found = false;
  FOR_EACH(instruction, body) {
    if (!LLVMIsAGetElementPtrInst(*instruction)) continue;
    Value root = *instruction;
    while (derived_from(root)) root = derived_from(root);
    found |= LLVMIsAAllocaInst(root) &&
             !LLVMIsConstant(operand(*instruction, LLVMGetNumOperands(*instruction) - 1));
  }
  arrfree(body);
  return found;
}

void keep_rolled(const Form *form, const Loop *loop) {
  if (form->kind != FORM_TWIN || !indexes_local_array(loop)) shim_forbid_unrolling(loop);
}

void keep_judged_loops_rolled(Form *form) {
  Flow *flow = form->roots->flow;
  Memo seen = NULL;
  bool has_arrays_in_memory = false;
  FOR_EACH(region, form->regions)
    if (region->speculations) memo_add(&seen, KEY(shim_loop_of(flow, region->header)));
  FOR_EACH(comparison, form->comparisons) {
    if (!comparison->needs_judge || region_test_of(form, comparison->access)) continue;
    for (const Loop *loop = shim_loop_of(flow, block_of(comparison->access->marker));
         loop && memo_add(&seen, KEY(loop)); loop = shim_parent_loop(loop)) {
      keep_rolled(form, loop);
      has_arrays_in_memory = has_arrays_in_memory || (form->kind != FORM_TWIN && indexes_local_array(loop));
    }
  }
  hmfree(seen);
  // Unrolling the other loops over such arrays would gain little.
  const Loop **loops = has_arrays_in_memory ? loops_of(flow, form->function) : NULL;
  FOR_EACH(loop, loops)
    if (indexes_local_array(*loop)) keep_rolled(form, *loop);
  arrfree(loops);
}
