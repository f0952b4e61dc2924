#include "contents.h"

#include "normalize/markers.h"
#include "normalize/pointers.h"

Value constant_table(const Unit *unit, Value root) {
  uint64_t size = 0;
  if (!LLVMIsAAllocaInst(root) || !variable_size(unit, root, &size)) return LLVMIsAGlobalVariable(root);
  Value table = NULL;
  FOR_USES(use, root) {
    Value user = LLVMGetUser(use);
    int64_t offset = 0;
    int64_t length = 0;
    if (is_lifetime_marker(user) || LLVMIsALoadInst(user) ||
        (derived_from(user) == root && is_only_read(user)))
      continue;
    if (table || !LLVMIsAMemCpyInst(user) || !constant_value(operand(user, 2), &length) ||
        (uint64_t)length != size)
      return NULL;
    table = LLVMIsAGlobalVariable(strip_constant_offset(unit, operand(user, 1), &offset));
    if (!table || offset) return NULL;
  }
  return table;
}

static Value unmarked(Value pointer) { return is_access_marker(pointer) ? operand(pointer, 0) : pointer; }

Value just_stored(Value value) {
  if (!LLVMIsALoadInst(value) || LLVMGetVolatile(value)) return NULL;
  Value before = LLVMGetPreviousInstruction(value);
  while (before && (is_lifetime_marker(before) || is_access_marker(before)))
    before = LLVMGetPreviousInstruction(before);
  bool is_stored = before && LLVMIsAStoreInst(before) && is_pointer(operand(before, 0)) &&
                   unmarked(operand(before, 1)) == unmarked(operand(value, 0));
  return is_stored ? operand(before, 0) : NULL;
}
