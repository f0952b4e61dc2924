#include "table.h"

#include "alignment.h"
#include "bounds.h"
#include "ir/locations.h"
#include "normalize/pointers.h"

#include <assert.h>
#include <llvm-c/DebugInfo.h>

enum { BUDGET_PER_ACCESS = 500 };
// Without checks to spare, a proof only saves the warnings a search.
enum { BUDGET_PER_WARNED_ACCESS = 100 };

// A proof that fails sends the whole launch to the checked entry, so one that is not promising is not
// attempted.
Stage stage_of(const Analysis *analysis, Node verdict, bool is_promising) {
  if (range_contains(RANGE_ZERO, range_in_any_launch(&analysis->program, verdict)))
    return DECIDED_AT_COMPILE_TIME;
  bool can_change = analysis->program.nodes[verdict].kind != NODE_CONSTANT;
  return is_kernel(analysis->function) && is_promising && can_change ? DECIDED_AT_LAUNCH : DECIDED_ON_DEVICE;
}

static void inspect_roots(Roots *roots, Access *access) {
  FOR_EACH(root, all_roots(roots, access->marker)) {
    align_variable(*root, is_dynamic_shared(*root) ? DYNAMIC_SHARED_ALIGNMENT : access->shape.alignment);
    access->may_be_out_of_scope |= may_be_out_of_scope(*root, access->marker);
  }
}

static Access decide(Analysis *analysis, Value marker, unsigned position) {
  Access access = {.marker = marker,
                   .shape = access_shape(marker),
                   .position = position,
                   .loop_depth = shim_loop_depth(analysis->flow, block_of(marker)),
                   .is_exempt = is_exempt(analysis->unit, LLVMInstructionGetDebugLoc(marker)),
                   .keeps_alignment = true};
  if (LLVMIsNull(access.shape.width) || access.is_exempt) return access;
  long share = analysis->unit->compiler->only_warns ? BUDGET_PER_WARNED_ACCESS : BUDGET_PER_ACCESS;
  analysis->budget = (analysis->budget > 0 ? analysis->budget : 0) + share;
  access.guard = guard_of_block(analysis, block_of(marker));
  access.condition = take_condition(&access.shape);
  if (access.condition) access.guard = assume_condition(analysis, access.guard, access.condition, true);
  access.reach = where_reached(analysis, constant(analysis, RANGE_ZERO), access.guard);
  inspect_roots(analysis->roots, &access);
  access.object = decide_bounds(analysis, &access, single_root(analysis->roots, marker));
  if (access.may_be_out_of_scope) access.object.stage = DECIDED_ON_DEVICE;
  decide_alignment(analysis, &access);
  Value member = enclosing_member(analysis->roots, marker);
  for (int i = 0; member && i < MEMBER_NESTING_LIMIT; ++i, member = enclosing_member(analysis->roots, member))
    access.members[i] = decide_bounds(analysis, &access, member);
  FOR_CHECKS(check, &access) assert(check->stage != DECIDED_AT_LAUNCH || is_kernel(analysis->function));
  return access;
}

Access *decide_accesses(Analysis *analysis) {
  Access *accesses = NULL;
  unsigned count = 0;
  FOR_INSTRUCTIONS(instruction, analysis->function)
    if (is_access_marker(instruction)) arrput(accesses, decide(analysis, instruction, count++));
  return accesses;
}

bool has_check_from(const Access *access, Stage stage) {
  FOR_CHECKS(check, access)
  if (check->stage >= stage) return true;
  return false;
}

void postpone_checks(Access *accesses, Stage stage) {
  FOR_EACH(access, accesses) FOR_CHECKS(check, access) {
      if (check->stage != stage || (stage == DECIDED_AT_COMPILE_TIME && !check->root)) continue;
      check->stage = DECIDED_ON_DEVICE;
      access->keeps_alignment &= check->property != PROPERTY_ALIGNMENT;
    }
}

bool postpone_doubtful_checks(Access *accesses) {
  bool found = false;
  FOR_EACH(access, accesses) FOR_CHECKS(check, access)
  if (check->stage == DECIDED_AT_LAUNCH && check->is_doubtful) check->stage = DECIDED_ON_DEVICE, found = true;
  return found;
}
