#include "pointers.h"

#include "markers.h"

#include <string.h>

Value derived_from(Value pointer) {
  switch (opcode_of(pointer)) {
  case LLVMGetElementPtr:
  case LLVMAddrSpaceCast:
  case LLVMBitCast:
  case LLVMFreeze: return is_pointer(operand(pointer, 0)) ? operand(pointer, 0) : NULL;
  case LLVMIntToPtr: {
    Value address = operand(pointer, 0);
    bool is_round_trip = opcode_of(address) == LLVMPtrToInt &&
                         LLVMGetIntTypeWidth(LLVMTypeOf(address)) == 64 &&
                         LLVMTypeOf(operand(address, 0)) == LLVMTypeOf(pointer);
    return is_round_trip ? operand(address, 0) : NULL;
  }
  case LLVMCall: return is_marker(pointer) ? operand(pointer, 0) : NULL;
  default: return NULL;
  }
}

Value strip_constant_offset(const Unit *unit, Value pointer, int64_t *offset) {
  for (Value from = NULL; !is_member_marker(pointer) && (from = derived_from(pointer)); pointer = from) {
    int64_t step = 0;
    if (opcode_of(pointer) == LLVMGetElementPtr && !gep_constant_offset(unit->layout, pointer, &step)) break;
    if (__builtin_add_overflow(*offset, step, &step)) break;
    *offset = step;
  }
  return pointer;
}

Value strip_fields(const Unit *unit, Value pointer, int64_t *offset) {
  pointer = strip_constant_offset(unit, pointer, offset);
  return is_member_marker(pointer) ? strip_fields(unit, operand(pointer, 0), offset) : pointer;
}

static const char LEAVING_TAG[] = "gpubounds.leaves_member";

void let_leave_member(Value step) {
  if (LLVMIsAInstruction(step)) add_tag(step, LEAVING_TAG);
}

bool is_member_boundary(Value pointer) {
  return is_member_marker(pointer) || (LLVMIsAGetElementPtrInst(pointer) && has_tag(pointer, LEAVING_TAG));
}

bool is_marked_read(Value value) {
  Value pointer = LLVMIsALoadInst(value) ? operand(value, 0) : NULL;
  while (pointer && !is_access_marker(pointer)) pointer = derived_from(pointer);
  return pointer;
}

bool is_cluster_mapping(Value value) { return !strcmp(callee_name(value), "llvm.nvvm.mapa"); }

Value unmapped(Value root) {
  Value source = is_cluster_mapping(root) ? operand(root, 0) : NULL;
  return source && opcode_of(source) == LLVMAddrSpaceCast && LLVMIsAGlobalVariable(operand(source, 0))
             ? operand(source, 0)
             : root;
}

bool is_dynamic_shared(Value root) {
  root = unmapped(root);
  return LLVMIsAGlobalVariable(root) && address_space(root) == ADDRESS_SPACE_SHARED &&
         LLVMIsDeclaration(root);
}

bool variable_size(const Unit *unit, Value root, uint64_t *size) {
  int64_t count = 1;
  root = unmapped(root);
  Type type = by_value_type(root);
  if (LLVMIsAAllocaInst(root) && constant_value(operand(root, 0), &count)) type = LLVMGetAllocatedType(root);
  if (LLVMIsAGlobalVariable(root) && !is_dynamic_shared(root)) type = LLVMGlobalGetValueType(root);
  if (!type || !LLVMTypeIsSized(type)) return false;
  *size = LLVMABISizeOfType(unit->layout, type) * count;
  return *size || !LLVMIsAGlobalVariable(root); // `extern T array[]` has no size.
}

void align_variable(Value root, uint32_t alignment) {
  root = unmapped(root);
  if ((LLVMIsAAllocaInst(root) || LLVMIsAGlobalVariable(root)) && LLVMGetAlignment(root) < alignment)
    LLVMSetAlignment(root, alignment);
}

// The last lifetime marker in `block`, of those before `limit` if that is given.
static Value last_marker(const Value *markers, BasicBlock block, Value limit) {
  Value last = NULL;
  FOR_EACH(marker, markers)
    if (block_of(*marker) == block && (!limit || shim_comes_before(*marker, limit)) &&
        (!last || shim_comes_before(last, *marker)))
      last = *marker;
  return last;
}

bool may_be_out_of_scope(Value root, Value instruction) {
  if (!LLVMIsAAllocaInst(root)) return false;
  Value *markers = NULL;
  FOR_USES(use, root)
    if (is_lifetime_marker(LLVMGetUser(use))) arrput(markers, LLVMGetUser(use));
  BasicBlock *pending = NULL;
  Memo seen = NULL;
  bool has_ended = false;
  if (markers) arrput(pending, block_of(instruction));
  for (Value limit = instruction; arrlen(pending) && !has_ended; limit = NULL) {
    BasicBlock block = arrpop(pending);
    Value marker = last_marker(markers, block, limit);
    has_ended = marker && ends_lifetime(marker);
    BasicBlock *predecessors = marker ? NULL : predecessors_of(block);
    FOR_EACH(predecessor, predecessors)
      if (memo_add(&seen, KEY(*predecessor))) arrput(pending, *predecessor);
    arrfree(predecessors);
  }
  arrfree(markers);
  arrfree(pending);
  hmfree(seen);
  return has_ended;
}

static bool is_copy_source(Value call, Value pointer) {
  return LLVMIsAMemCpyInst(call) && operand(call, 0) != pointer;
}

bool is_only_read(Value pointer) {
  FOR_USES(use, pointer) {
    Value user = LLVMGetUser(use);
    if (derived_from(user) == pointer
            ? !is_only_read(user)
            : !LLVMIsALoadInst(user) && !LLVMIsAICmpInst(user) && !is_copy_source(user, pointer))
      return false;
  }
  return true;
}

bool is_constant_parameter(Value parameter) {
  static const char key[] = "nvvm.grid_constant";
  return LLVMGetStringAttributeAtIndex(LLVMGetParamParent(parameter), parameter_index(parameter) + 1, key,
                                       sizeof key - 1) ||
         is_only_read(parameter);
}
