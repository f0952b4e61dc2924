#include "index_checks.h"

#include "bounds.h"
#include "common/window.h"
#include "prepare/pointers.h"

// The window's two parameters, or its two constants.
static bool find_limits(Emitter *emitter, Value root, PlanWindow window, Value *first, Value *count) {
  uint64_t size = 0;
  if (root_kind(emitter->analysis, root) == ROOT_VARIABLE) {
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
static Value build_argument_address(Emitter *emitter, Value root) {
  Unit *unit = emitter->unit;
  PlanArgument argument;
  find_argument(emitter->analysis, root, &argument);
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
  if (!emitter->interface || !access->takes_window || !find_index_form(emitter->analysis, access, &form) ||
      !find_limits(emitter, root, form.window, &check->first, &count))
    return false;
  check->window = form.window;
  Type type = form.index ? unit->i32 : unit->i64;
  check->note = build_variable(unit, emitter->function, type);
  if (LLVMIsAAllocaInst(root)) shim_move_before(root, check->note);
  build_at_entry(unit, emitter->function);
  Value start = store(unit, LLVMConstNull(type), check->note);
  check->bounds = bounds_of(emitter, root, start);
  build_before(unit, start);
  check->root_offset = LLVMIsAArgument(check->first)
                           ? minus(unit, build_argument_address(emitter, root), check->bounds.base)
                           : word(unit, 0);

  build_before(unit, access->marker);
  Value index = form.index ? LLVMBuildIntCast2(unit->builder, form.index, type,
                                               form.window.index == INDEX_SIGNED_32, "")
                           : build_displacement(unit, access->marker, root);
  index = minus(unit, index, LLVMBuildTrunc(unit->builder, check->first, type, ""));
  check->passes = below(unit, index, LLVMBuildTrunc(unit->builder, count, type, ""));
  store(unit, choose(unit, check->passes, load(unit, type, check->note), index), check->note);
  return true;
}

void describe_index_fault(Emitter *emitter, const IndexCheck *check, Value note,
                          Value arguments[JUDGE_ARGUMENTS]) {
  Unit *unit = emitter->unit;
  Value index = plus(unit, note, LLVMBuildTrunc(unit->builder, check->first, LLVMTypeOf(note), ""));
  index = LLVMBuildIntCast2(unit->builder, index, unit->i64, check->window.index == INDEX_SIGNED_32, "");
  Value displacement = plus(unit, LLVMBuildMul(unit->builder, index, word(unit, check->window.stride), ""),
                            word(unit, check->window.offset));
  arguments[JUDGE_SITE] = check->site;
  arguments[JUDGE_WIDTH] = word(unit, check->window.width);
  arguments[JUDGE_OFFSET] = plus(unit, displacement, check->root_offset);
  arguments[JUDGE_BASE] = check->bounds.base;
  arguments[JUDGE_SIZE] = check->bounds.size;
  arguments[JUDGE_ORIGIN] = check->bounds.origin;
}
