#include "roots.h"

#include "markers.h"
#include "pointers.h"

#include <stdlib.h>

Roots *roots_create(Unit *unit, Value function) {
  Roots *roots = malloc(sizeof *roots);
  if (!roots) abort();
  *roots = (Roots){.unit = unit, .function = function, .flow = shim_flow_create(function)};
  return roots;
}

void roots_destroy(Roots *roots) {
  for (ptrdiff_t i = 0; i < hmlen(roots->sets); ++i) {
    Value *set = (Value *)roots->sets[i].value;
    arrfree(set);
  }
  shim_flow_destroy(roots->flow);
  hmfree(roots->starts);
  hmfree(roots->singles);
  hmfree(roots->sets);
  hmfree(roots->unchanged);
  free(roots);
}

// With `in_member`, these stop at the boundary of a member array, as if that were a root.
static Value start_within(Roots *roots, Value pointer, bool in_member) {
  Value start = pointer;
  while (derived_from(start) && !(in_member && is_member_boundary(start))) {
    Value known = memo_get(&roots->starts, KEY(start, in_member));
    start = known ? known : derived_from(start);
  }
  for (; pointer != start && memo_add(&roots->starts, KEY(pointer, in_member));
       pointer = derived_from(pointer))
    memo_set(&roots->starts, KEY(pointer, in_member), start);
  return start;
}

static Value *collect_roots(Roots *roots, Value start, bool in_member) {
  Value *set = NULL;
  Value *pending = NULL;
  Memo seen = NULL;
  arrput(pending, start);
  while (arrlen(pending)) {
    Value value = start_within(roots, arrpop(pending), in_member);
    if (!memo_add(&seen, KEY(value))) continue;
    if (!is_merge(value)) {
      arrput(set, value);
    } else if (memo_has(&roots->sets, KEY(value, in_member))) {
      FOR_EACH(root, (Value *)memo_get(&roots->sets, KEY(value, in_member))) arrput(pending, *root);
    } else {
      for (int i = LLVMIsASelectInst(value) ? 1 : 0; i < LLVMGetNumOperands(value); ++i)
        if (!LLVMIsUndef(operand(value, i))) arrput(pending, operand(value, i));
    }
  }
  arrfree(pending);
  hmfree(seen);
  return set;
}

static const Value *roots_within(Roots *roots, Value pointer, bool in_member) {
  Value start = start_within(roots, pointer, in_member);
  if (!memo_has(&roots->sets, KEY(start, in_member)))
    memo_set(&roots->sets, KEY(start, in_member), (const void *)collect_roots(roots, start, in_member));
  return (const Value *)memo_get(&roots->sets, KEY(start, in_member));
}

static Value only_root(Roots *roots, Value pointer, bool in_member) {
  pointer = start_within(roots, pointer, in_member);
  if (!is_merge(pointer)) return pointer;
  MemoKey key = KEY(pointer, in_member);
  if (!memo_has(&roots->singles, key)) {
    const Value *set = roots_within(roots, pointer, in_member);
    Value root = arrlen(set) == 1 ? set[0] : NULL;
    // Through a phi of undefined values, a root need not dominate.
    if (root && LLVMIsAInstruction(root) && LLVMIsAPHINode(pointer) &&
        (block_of(root) == block_of(pointer) ||
         !shim_dominates(roots->flow, block_of(root), block_of(pointer))))
      root = NULL;
    if (root && LLVMIsASelectInst(pointer))
      for (int side = 1; side <= 2; ++side)
        if (!LLVMIsUndef(operand(pointer, side)) &&
            only_root(roots, operand(pointer, side), in_member) != root)
          root = NULL;
    memo_set(&roots->singles, key, root);
  }
  return memo_get(&roots->singles, key);
}

Value start_of(Roots *roots, Value pointer) { return start_within(roots, pointer, false); }
const Value *all_roots(Roots *roots, Value pointer) { return roots_within(roots, pointer, false); }
Value single_root(Roots *roots, Value pointer) { return only_root(roots, pointer, false); }

Value *roots_of(Value pointer) {
  Roots roots = {0};
  Value *set = collect_roots(&roots, pointer, false);
  hmfree(roots.starts);
  hmfree(roots.sets);
  return set;
}

static bool is_unchanged_parameter(Roots *roots, Value value) {
  if (!by_value_type(value)) return false;
  if (!memo_has(&roots->unchanged, KEY(value)))
    memo_set_number(&roots->unchanged, KEY(value), is_constant_parameter(value));
  return memo_number(&roots->unchanged, KEY(value));
}

bool find_argument(Roots *roots, Value value, PlanArgument *argument) {
  if (!is_kernel(roots->function)) return false;
  if (read_box_marker(value, argument)) return true;
  if (LLVMIsAIntToPtrInst(value) && LLVMTypeOf(operand(value, 0)) == roots->unit->i64)
    value = operand(value, 0);
  if (is_pointer(value) ? address_space(value) > ADDRESS_SPACE_GLOBAL : !is_integer(value)) return false;
  uint64_t size = LLVMStoreSizeOfType(roots->unit->layout, LLVMTypeOf(value));
  if (size > sizeof(int64_t) || (size & (size - 1))) return false;
  if (LLVMIsAArgument(value)) {
    *argument = (PlanArgument){parameter_index(value), 0, size};
    return !by_value_type(value);
  }
  if (!LLVMIsALoadInst(value)) return false;
  int64_t offset = 0;
  uint64_t extent = 0;
  Value parameter = strip_fields(roots->unit, operand(value, 0), &offset);
  // A load that kept its marker is a fault, and gives zero instead of the argument.
  if (is_access_marker(operand(value, 0)) || !is_unchanged_parameter(roots, parameter)) return false;
  *argument = (PlanArgument){parameter_index(parameter), offset, size};
  return variable_size(roots->unit, parameter, &extent) && offset >= 0 && offset + size <= extent;
}

RootKind root_kind(Roots *roots, Value root) {
  uint64_t size = 0;
  PlanArgument argument;
  if (is_member_marker(root)) return ROOT_MEMBER;
  if (is_dynamic_shared(root)) return ROOT_DYNAMIC_SHARED;
  if (variable_size(roots->unit, root, &size) || LLVMIsAAllocaInst(root)) return ROOT_VARIABLE;
  if (find_argument(roots, root, &argument)) return ROOT_ARGUMENT;
  bool is_number = LLVMIsAConstantPointerNull(root) ||
                   (opcode_of(root) == LLVMIntToPtr && LLVMIsAConstantInt(operand(root, 0)));
  return is_number && address_space(root) <= ADDRESS_SPACE_GLOBAL ? ROOT_CONSTANT : ROOT_LOADED;
}

// Casting a member back to the struct around it, as container_of does, leaves the member on purpose.
static bool is_cast_to_larger_struct(const Roots *roots, Value pointer, Value member, Value inner) {
  if (inner && member_size(inner) > member_size(member)) return true;
  for (bool is_in_field = inner; pointer && pointer != member; pointer = derived_from(pointer)) {
    if (opcode_of(pointer) != LLVMGetElementPtr) continue;
    Type type = LLVMGetGEPSourceElementType(pointer);
    int64_t step = 0;
    if (is_in_field && type == roots->unit->i8 && gep_constant_offset(roots->unit->layout, pointer, &step) &&
        step < 0)
      return true;
    is_in_field = true;
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind &&
        LLVMABISizeOfType(roots->unit->layout, type) > member_size(member))
      return true;
  }
  return false;
}

Value enclosing_member(Roots *roots, Value marker) {
  Value pointer = operand(marker, 0);
  Value root = only_root(roots, pointer, true);
  return root && is_member_marker(root) &&
                 !is_cast_to_larger_struct(roots, pointer, root, is_member_marker(marker) ? marker : NULL)
             ? root
             : NULL;
}
