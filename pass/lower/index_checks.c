#include "index_checks.h"

#include "bounds.h"
#include "common/window.h"
#include "normalize/pointers.h"

// The window's two parameters, or its two constants.
static bool find_limits(Emitter *emitter, Value root, PlanWindow window, Value *first, Value *count) {
  uint64_t size = 0;
  if (root_kind(emitter->analysis->roots, root) == ROOT_VARIABLE) {
    bool is_listed =
        (LLVMIsAAllocaInst(root) && block_of(root) == LLVMGetEntryBasicBlock(emitter->function)) ||
        LLVMIsAGlobalVariable(root);
    IndexRange range = is_listed && variable_size(emitter->unit, root, &size)
                           ? indices_inside(window, 0, size)
                           : (IndexRange){0};
    *first = word(emitter->unit, range.first);
    *count = word(emitter->unit, range.count);
    return range.count && !memo_has(&emitter->out_of_scope, KEY(root));
  }
  ptrdiff_t position = find_window(emitter->analysis, emitter->interface, root, window);
  if (position < 0) return false;
  *first = LLVMGetParam(emitter->function, LLVMCountParams(emitter->function) -
                                               2 * (arrlen(emitter->interface->windows) - position));
  *count = LLVMGetNextParam(*first);
  return true;
}

// Reads the argument afresh, since the function may only read it further down.
static Value build_argument_address(Emitter *emitter, PlanArgument argument) {
  Unit *unit = emitter->unit;
  Value parameter = LLVMGetParam(emitter->function, argument.parameter);
  if (by_value_type(parameter))
    return load(unit, unit->i64, build_byte_offset(unit, parameter, argument.offset));
  return is_pointer(parameter) ? build_address(unit, parameter) : parameter;
}

bool build_index_check(Emitter *emitter, const Access *access, Value site, IndexCheck *check) {
  Unit *unit = emitter->unit;
  IndexForm form;
  Value count = NULL;
  Value root = access->object.root;
  *check = (IndexCheck){.site = site};
  if (!emitter->interface || !find_index_form(emitter->analysis, access, &form) ||
      !find_limits(emitter, root, form.window, &check->first, &count))
    return false;
  check->window = form.window;
  if (LLVMIsAArgument(check->first)) find_argument(emitter->analysis->roots, root, &check->argument);
  if (LLVMIsAAllocaInst(root) && root != first_instruction(emitter->function))
    shim_move_before(root, first_instruction(emitter->function));
  check->bounds = bounds_of(emitter, root, first_after_variables(emitter->function));
  Type type = form.index ? unit->i32 : unit->i64;
  build_before(unit, access->marker);
  Value index = form.index ? LLVMBuildIntCast2(unit->builder, form.index, type,
                                               form.window.index == INDEX_SIGNED_32, "")
                           : build_displacement(unit, access->marker, root);
  check->position = minus(unit, index, LLVMBuildTrunc(unit->builder, check->first, type, ""));
  check->passes = below(unit, check->position, LLVMBuildTrunc(unit->builder, count, type, ""));
  return true;
}

void note_index_faults(Emitter *emitter, const Access *access, IndexCheck check) {
  Unit *unit = emitter->unit;
  Type type = LLVMTypeOf(check.position);
  check.note = build_variable(unit, emitter->function, type);
  build_at_entry(unit, emitter->function);
  store(unit, LLVMConstNull(type), check.note);
  build_before(unit, access->marker);
  store(unit, choose(unit, check.passes, load(unit, type, check.note), check.position), check.note);
  arrput(emitter->index_checks, check);
}

void describe_index_fault(Emitter *emitter, const IndexCheck *check, Value note,
                          Value arguments[JUDGE_ARGUMENTS]) {
  Unit *unit = emitter->unit;
  Value index = plus(unit, note, LLVMBuildTrunc(unit->builder, check->first, LLVMTypeOf(note), ""));
  index = LLVMBuildIntCast2(unit->builder, index, unit->i64, check->window.index == INDEX_SIGNED_32, "");
  Value displacement = plus(unit, LLVMBuildMul(unit->builder, index, word(unit, check->window.stride), ""),
                            word(unit, check->window.offset));
  BoundsValues bounds = check->bounds;
  if (check->argument.size) // A variable starts at its root.
    displacement =
        plus(unit, displacement, minus(unit, build_argument_address(emitter, check->argument), bounds.base));
  arguments[JUDGE_SITE] = check->site;
  arguments[JUDGE_WIDTH] = word(unit, check->window.width);
  arguments[JUDGE_OFFSET] = displacement;
  arguments[JUDGE_BASE] = bounds.base;
  arguments[JUDGE_SIZE] = bounds.size;
  arguments[JUDGE_ORIGIN] = bounds.origin;
}
