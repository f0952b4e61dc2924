#include "lifetimes.h"

#include "normalize/pointers.h"

static Value build_flag(Form *form) {
  Value flag = build_variable(form->function, form->unit->i1);
  build_at_entry(form->unit, form->function);
  store(form->unit, LLVMConstNull(form->unit->i1), flag);
  return flag;
}

// A flag that is set while the variable's scope has ended.
static Value end_flag_of(Form *form, Value variable, Memo *flags) {
  if (memo_has(flags, KEY(variable))) return memo_get(flags, KEY(variable));
  Value flag = build_flag(form);
  FOR_USES(use, variable) {
    if (!is_lifetime_marker(LLVMGetUser(use))) continue;
    build_before(form->unit, LLVMGetUser(use));
    store(form->unit, LLVMConstInt(form->unit->i1, ends_lifetime(LLVMGetUser(use)), false), flag);
  }
  arrput(form->outlived, variable);
  memo_set(flags, KEY(variable), flag);
  return flag;
}

// A program goes on through such a fault, often in its innermost loop, so a thread only records the first.
static Access lifetime_check(Form *form, Access access, Value variable, uint64_t size, Value end_flag) {
  Unit *unit = form->unit;
  Value pointer = operand(access.marker, 0);
  Value seen_flag = build_flag(form);
  build_before(unit, access.marker);
  Value is_late = load(unit, unit->i1, end_flag);
  if (access.condition) is_late = both(unit, is_late, access.condition);
  if (!access.object.root)
    is_late = both(unit, is_late,
                   below(unit, minus(unit, build_address(unit, pointer), build_address(unit, variable)),
                         word(unit, size)));
  Value was_seen = load(unit, unit->i1, seen_flag);
  store(unit, either(unit, was_seen, is_late), seen_flag);
  Value is_first = both(unit, is_late, LLVMBuildNot(unit->builder, was_seen, ""));
  return (Access){.marker = build_access_marker(unit, pointer, access.shape),
                  .shape = access.shape,
                  .condition = is_first,
                  .object = {.property = PROPERTY_LIFETIME, .stage = DECIDED_ON_DEVICE, .root = variable},
                  .position = access.position,
                  .loop_depth = access.loop_depth};
}

void check_lifetimes(Form *form) {
  Memo flags = NULL;
  Access *added = NULL;
  uint64_t size = 0;
  FOR_EACH(access, form->accesses)
    FOR_EACH(root, access->may_be_out_of_scope ? all_roots(form->roots, access->marker) : NULL)
      if (may_be_out_of_scope(*root, access->marker) && variable_size(form->unit, *root, &size))
        arrput(added, lifetime_check(form, *access, *root, size, end_flag_of(form, *root, &flags)));
  FOR_EACH(access, added) arrput(form->accesses, *access);
  arrfree(added);
  hmfree(flags);
}

void extend_lifetimes(Form *form) {
  FOR_EACH(variable, form->outlived) {
    Value *users = users_of(*variable);
    FOR_EACH(user, users)
      if (is_lifetime_marker(*user)) LLVMInstructionEraseFromParent(*user);
    arrfree(users);
  }
}
