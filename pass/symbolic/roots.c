#include "roots.h"

#include "normalize/markers.h"
#include "normalize/pointers.h"

static Value only_root(Analysis *analysis, Value pointer, bool stop_at_members) {
  while (derived_from(pointer) && !(stop_at_members && is_member_boundary(pointer)))
    pointer = derived_from(pointer);
  if (!LLVMIsAPHINode(pointer) && !LLVMIsASelectInst(pointer)) return pointer;
  MemoKey key = KEY(pointer, stop_at_members);
  if (!memo_has(&analysis->roots, key)) {
    Value *roots = roots_of(pointer, stop_at_members);
    Value root = arrlen(roots) == 1 ? roots[0] : NULL;
    // Through a phi of undefined values, a root need not dominate.
    if (root && LLVMIsAInstruction(root) && LLVMIsAPHINode(pointer) &&
        (block_of(root) == block_of(pointer) ||
         !shim_dominates(analysis->flow, block_of(root), block_of(pointer))))
      root = NULL;
    if (root && LLVMIsASelectInst(pointer))
      for (int side = 1; side <= 2; ++side)
        if (!LLVMIsUndef(operand(pointer, side)) &&
            only_root(analysis, operand(pointer, side), stop_at_members) != root)
          root = NULL;
    memo_set(&analysis->roots, key, root);
    arrfree(roots);
  }
  return memo_get(&analysis->roots, key);
}

Value single_root(Analysis *analysis, Value pointer) { return only_root(analysis, pointer, false); }

static bool is_unchanged_parameter(Analysis *analysis, Value value) {
  enum { UNCHANGED = 2 };
  MemoKey key = KEY(value, UNCHANGED);
  if (!by_value_type(value)) return false;
  if (!memo_has(&analysis->roots, key)) memo_set_number(&analysis->roots, key, is_only_read(value));
  return memo_number(&analysis->roots, key);
}

bool find_argument(Analysis *analysis, Value value, PlanArgument *argument) {
  if (!is_kernel(analysis->function)) return false;
  if (LLVMIsAIntToPtrInst(value) && LLVMTypeOf(operand(value, 0)) == analysis->unit->i64)
    value = operand(value, 0);
  if (is_pointer(value) ? address_space(value) > ADDRESS_SPACE_GLOBAL : !is_integer(value)) return false;
  uint64_t size = LLVMStoreSizeOfType(analysis->unit->layout, LLVMTypeOf(value));
  if (size > sizeof(int64_t) || (size & (size - 1))) return false;
  if (LLVMIsAArgument(value)) {
    *argument = (PlanArgument){parameter_index(value), 0, size};
    return !by_value_type(value);
  }
  if (!LLVMIsALoadInst(value)) return false;
  int64_t offset = 0;
  uint64_t extent = 0;
  Value parameter = strip_fields(analysis->unit, operand(value, 0), &offset);
  // A load that kept its marker is a fault, and gives zero instead of the argument.
  if (is_access_marker(operand(value, 0)) || !is_unchanged_parameter(analysis, parameter)) return false;
  *argument = (PlanArgument){parameter_index(parameter), offset, size};
  return variable_size(analysis->unit, parameter, &extent) && offset >= 0 && offset + size <= extent;
}

RootKind root_kind(Analysis *analysis, Value root) {
  uint64_t size = 0;
  PlanArgument argument;
  if (is_member_marker(root)) return ROOT_MEMBER;
  if (is_dynamic_shared(root)) return ROOT_DYNAMIC_SHARED;
  if (variable_size(analysis->unit, root, &size) || LLVMIsAAllocaInst(root)) return ROOT_VARIABLE;
  if (find_argument(analysis, root, &argument)) return ROOT_ARGUMENT;
  bool is_number = LLVMIsAConstantPointerNull(root) ||
                   (opcode_of(root) == LLVMIntToPtr && LLVMIsAConstantInt(operand(root, 0)));
  return is_number && address_space(root) <= ADDRESS_SPACE_GLOBAL ? ROOT_CONSTANT : ROOT_LOADED;
}

// Casting a member back to the struct around it, as container_of does, leaves the member on purpose.
static bool is_cast_to_larger_struct(const Analysis *analysis, Value pointer, Value member, Value inner) {
  if (inner && member_size(inner) > member_size(member)) return true;
  for (bool is_in_field = inner; pointer && pointer != member; pointer = derived_from(pointer)) {
    if (opcode_of(pointer) != LLVMGetElementPtr) continue;
    Type type = LLVMGetGEPSourceElementType(pointer);
    int64_t step = 0;
    if (is_in_field && type == analysis->unit->i8 &&
        gep_constant_offset(analysis->unit->layout, pointer, &step) && step < 0)
      return true;
    is_in_field = true;
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind &&
        LLVMABISizeOfType(analysis->unit->layout, type) > member_size(member))
      return true;
  }
  return false;
}

Value enclosing_member(Analysis *analysis, Value marker) {
  Value pointer = operand(marker, 0);
  Value root = only_root(analysis, pointer, true);
  return root && is_member_marker(root) &&
                 !is_cast_to_larger_struct(analysis, pointer, root, is_member_marker(marker) ? marker : NULL)
             ? root
             : NULL;
}
