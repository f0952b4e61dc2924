#include "enforcement.h"

#include "bounds.h"
#include "comparisons.h"
#include "normalize/calls.h"
#include "normalize/pointers.h"
#include "predication.h"
#include "questions.h"
#include "versioning.h"

#include <llvm-c/DebugInfo.h>

// Flags such as `inbounds` and `nsw` would let the optimiser assume what the check is there to find out.
// A loop's step keeps its flag: unrolling needs it, and the index leaves its object long before it overflows.
static void drop_promises(Value pointer, Memo *visited) {
  Value *pending = NULL;
  arrput(pending, pointer);
  while (arrlen(pending)) {
    Value value = arrpop(pending);
    if (!LLVMIsAInstruction(value) || LLVMIsALoadInst(value) || !memo_add(visited, KEY(value))) continue;
    if (LLVMIsACallInst(value) && !derived_from(value) && !LLVMGetIntrinsicID(LLVMGetCalledValue(value)))
      continue;
    if (!is_integer(value) && !is_pointer(value)) continue;
    bool is_step = opcode_of(value) == LLVMAdd && LLVMIsAPHINode(operand(value, 0)) &&
                   LLVMIsAPHINode(LLVMGetUser(LLVMGetFirstUse(value)));
    if (!is_step) shim_drop_poison_flags(value);
    for (int i = 0; i < LLVMGetNumOperands(value); ++i) arrput(pending, operand(value, i));
  }
  arrfree(pending);
}

// A twin is made for speed. Taking a parameter's address would copy it to local memory.
static bool should_redirect(Form *form, const Access *access) {
  if (access->object.property == PROPERTY_LIFETIME) return false;
  FOR_EACH(root, all_roots(form->roots, access->marker))
    if (by_value_type(*root)) return false;
  // In debug mode, ptxas 13.0 has crashed on a small function of this shape.
  return form->kind != FORM_TWIN && can_redirect(form->unit, access->marker) &&
         (form->outlines_checks || !shim_has_full_debug_information(form->unit->module));
}

void compare_accesses(Form *form) {
  Unit *unit = form->unit;
  Memo stripped = NULL;
  FOR_EACH(access, form->accesses) {
    drop_promises(access->marker, &stripped);
    Comparison comparison = build_comparison(form, access);
    Value test = region_test_of(form, access);
    if (test) comparison.passes = choose(unit, test, LLVMConstAllOnes(unit->i1), comparison.passes);
    comparison.redirects = should_redirect(form, access);
    // Only the judge performs a suppressed access, and the runtime keeps launches with such away from twins.
    comparison.needs_judge = !is_final(form, access) || form->kind != FORM_TWIN;
    form->looks_up |= !is_final(form, access);
    arrput(form->comparisons, comparison);
  }
  hmfree(stripped);
}

static bool has_member_check(const Access *access) {
  for (int i = 0; i < MEMBER_NESTING_LIMIT; ++i)
    if (is_checked_here(&access->members[i])) return true;
  return false;
}

// ptxas takes quadratic time over many branches, so a large entry calls the runtime at every access.
static void enforce(Form *form, const Comparison *comparison) {
  Value marker = comparison->access->marker;
  if (comparison->redirects && form->outlines_checks && !has_member_check(comparison->access)) {
    build_before(form->unit, marker);
    replace_and_erase(marker, build_redirection(form, comparison->question, false));
  } else if (comparison->redirects) {
    Value address = redirect_access(form->unit, marker, comparison->passes);
    LLVMSetOperand(address, 1, build_redirection(form, comparison->question, true));
  } else {
    Fork fork = predicate_access(form->unit, marker, comparison->passes);
    shim_move_before(comparison->question, LLVMGetFirstInstruction(fork.rare));
    if (!comparison->needs_judge) return;
    build_before(form->unit, comparison->question);
    allow_after_all(form->unit, fork, build_judgement(form, comparison->question));
  }
  LLVMInstructionEraseFromParent(comparison->question);
}

void predicate_accesses(Form *form) {
  roots_destroy(form->roots);
  form->roots = NULL;
  // A copy's write comes first, so that the zeros for its faulty read are only stored where they may be.
  for (int writes = 1; writes >= 0; --writes)
    FOR_EACH(comparison, form->comparisons)
      if (!(comparison->access->shape.flags & SITE_WRITES) == !writes) enforce(form, comparison);
  arrfree(form->comparisons);
  remove_all_markers(form->function);
}

void track_heap_calls(Form *form) {
  Unit *unit = form->unit;
  FOR_INSTRUCTIONS(call, form->function) {
    if (!is_heap_call(call)) continue;
    build_before(unit, call);
    Value site =
        site_pointer(form, (SiteDescription){.location = LLVMInstructionGetDebugLoc(call), .alignment = 1});
    replace_and_erase(call, CALL(unit, LLVMTypeOf(call),
                                 is_pointer(call) ? "__gpubounds_malloc" : "__gpubounds_free",
                                 operand(call, 0), site));
    form->looks_up = true;
  }
}
