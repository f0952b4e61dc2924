#include "simplify.h"

#include "markers.h"
#include "pointers.h"

enum { MERGE_DEPTH_LIMIT = 4 };

static bool fits(int64_t offset, uint64_t width, uint64_t size) {
  return width <= size && (uint64_t)offset <= size - width;
}

static bool stays_inside(Unit *unit, Value marker, Value pointer, int64_t offset, int depth) {
  AccessShape shape = access_shape(marker);
  uint64_t width = LLVMConstIntGetZExtValue(shape.width);
  Value root = strip_constant_offset(unit, pointer, &offset);
  if (is_member_marker(root))
    return fits(offset, width, member_size(root)) &&
           stays_inside(unit, marker, operand(root, 0), offset, depth);
  // std::min and its like return a reference to one of two variables.
  if (is_merge(root)) {
    for (int i = LLVMIsASelectInst(root) ? 1 : 0; i < LLVMGetNumOperands(root); ++i)
      if (depth == MERGE_DEPTH_LIMIT || !stays_inside(unit, marker, operand(root, i), offset, depth + 1))
        return false;
    return true;
  }
  uint64_t size = 0;
  if (!variable_size(unit, root, &size) || !fits(offset, width, size) || offset % shape.alignment)
    return false;
  align_variable(root, shape.alignment);
  return !may_be_out_of_scope(root, marker);
}

// Whether a marked access may yet turn out to be derived from `pointer`.
static bool may_lead_to_access(Value pointer) {
  FOR_USES(use, pointer) {
    Value user = LLVMGetUser(use);
    if (is_access_marker(user)) return true;
    bool is_final = LLVMIsALoadInst(user) || LLVMIsAMemIntrinsic(user) || LLVMIsAICmpInst(user) ||
                    (LLVMIsAStoreInst(user) && operand(user, 0) != pointer);
    if (derived_from(user) == pointer ? may_lead_to_access(user) : !is_final) return true;
  }
  return false;
}

static bool remove_needless_markers(Unit *unit, Value function) {
  bool changed = false;
  FOR_INSTRUCTIONS(marker, function) {
    if (!is_access_marker(marker) || !LLVMIsAConstantInt(access_shape(marker).width)) continue;
    if (!stays_inside(unit, marker, operand(marker, 0), 0, 0)) continue;
    remove_marker(marker);
    changed = true;
  }
  FOR_INSTRUCTIONS(marker, function) {
    if (!is_member_marker(marker) || may_lead_to_access(marker)) continue;
    remove_marker(marker);
    changed = true;
  }
  return changed;
}

// A nested struct that a call returned, such as Thrust's device_ptr, would hide where its pointers came from.
static bool unwrap_fields(Value function) {
  bool changed = false;
  FOR_INSTRUCTIONS(extraction, function) {
    Value field = LLVMIsAExtractValueInst(extraction) ? shim_inserted_value(extraction) : NULL;
    if (field) replace_and_erase(extraction, field);
    changed |= field != NULL;
  }
  return changed;
}

void simplify(Unit *unit, Value function) {
  remove_needless_markers(unit, function);
  do shim_simplify(unit->compiler->simplifier, function);
  while (unwrap_fields(function) || remove_needless_markers(unit, function));
}
