#include "markers.h"

#include "ir/build.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ACCESS_MARKER MARKER_PREFIX "access"
#define OUTCOME_MARKER MARKER_PREFIX "outcome"
#define DESCRIPTOR_MARKER MARKER_PREFIX "descriptor"
#define BOX_MARKER MARKER_PREFIX "box"

Value build_access_marker(Unit *unit, Value pointer, AccessShape shape) {
  char name[sizeof ACCESS_MARKER + 16];
  (void)snprintf(name, sizeof name, ACCESS_MARKER "%u", address_space(pointer));
  return CALL(unit, LLVMTypeOf(pointer), name, pointer,
              LLVMBuildZExt(unit->builder, shape.width, unit->i64, ""), int32(unit, shape.alignment),
              int32(unit, shape.flags));
}

void mark_operand(Unit *unit, Value instruction, unsigned index, AccessShape shape) {
  build_before(unit, instruction);
  LLVMSetOperand(instruction, index, build_access_marker(unit, operand(instruction, index), shape));
}

bool is_access_marker(Value value) { return starts_with(callee_name(value), ACCESS_MARKER); }

enum { ALTERNATIVE_FLAG = UINT16_MAX + 1 }; // Above those of a Site.

static uint32_t flags_of(Value marker) { return LLVMConstIntGetZExtValue(operand(marker, 3)); }

AccessShape access_shape(Value marker) {
  return (AccessShape){.width = operand(marker, 1),
                       .alignment = LLVMConstIntGetZExtValue(operand(marker, 2)),
                       .flags = flags_of(marker) & ~ALTERNATIVE_FLAG};
}

void mark_as_alternative(Unit *unit, Value marker) {
  LLVMSetOperand(marker, 3, int32(unit, flags_of(marker) | ALTERNATIVE_FLAG));
}

bool is_alternative(Value marker) { return flags_of(marker) & ALTERNATIVE_FLAG; }

Value build_width_if(Unit *unit, Value condition, Value width) {
  if (condition == LLVMConstAllOnes(unit->i1)) return width;
  AccessShape inner = {.width = width};
  Value other = take_condition(&inner);
  return choose(unit, other ? both(unit, condition, other) : condition,
                LLVMBuildZExt(unit->builder, inner.width, unit->i64, ""), word(unit, 0));
}

Value take_condition(AccessShape *shape) {
  Value width = LLVMIsAZExtInst(shape->width) ? operand(shape->width, 0) : shape->width;
  if (!LLVMIsASelectInst(width) || !LLVMIsAConstantInt(operand(width, 2)) || !LLVMIsNull(operand(width, 2)))
    return NULL;
  Value chosen = operand(width, 1);
  if (LLVMIsAConstantInt(chosen))
    chosen = LLVMConstInt(LLVMInt64TypeInContext(LLVMGetTypeContext(LLVMTypeOf(width))),
                          LLVMConstIntGetZExtValue(chosen), false);
  else if (width != shape->width)
    return NULL;
  shape->width = chosen;
  return operand(width, 0);
}

Value build_outcome(Unit *unit, Value marker) {
  char name[sizeof OUTCOME_MARKER + 16];
  (void)snprintf(name, sizeof name, OUTCOME_MARKER "%u", address_space(marker));
  return CALL(unit, unit->i1, name, marker);
}

bool is_outcome(Value value) { return starts_with(callee_name(value), OUTCOME_MARKER); }

Value build_descriptor_marker(Unit *unit, Value handle, DescriptorKind kind, const Value *coordinates,
                              Value runs, uint32_t flags) {
  Value arguments[DESCRIPTOR_OPERANDS] = {int32(unit, flags),
                                          LLVMBuildZExt(unit->builder, handle, unit->i64, ""),
                                          int32(unit, kind), runs, int32(unit, arrlen(coordinates))};
  for (int i = 0; i < DESCRIPTOR_OPERANDS - DESCRIPTOR_COORDINATES; ++i)
    arguments[DESCRIPTOR_COORDINATES + i] =
        i < arrlen(coordinates) ? LLVMBuildIntCast2(unit->builder, coordinates[i], unit->i32, true, "")
                                : int32(unit, 0);
  return build_call(unit, unit->i1, DESCRIPTOR_MARKER, arguments, DESCRIPTOR_OPERANDS);
}

bool is_descriptor_marker(Value value) { return !strcmp(callee_name(value), DESCRIPTOR_MARKER); }

Value build_box_marker(Unit *unit, PlanArgument map) {
  return CALL(unit, unit->i64, BOX_MARKER, int32(unit, map.parameter), int32(unit, map.offset));
}

bool read_box_marker(Value value, PlanArgument *map) {
  if (strcmp(callee_name(value), BOX_MARKER) != 0) return false;
  *map = (PlanArgument){LLVMConstIntGetZExtValue(operand(value, 0)),
                        LLVMConstIntGetZExtValue(operand(value, 1)), TENSOR_MAP_BYTES};
  return true;
}

// What follows `prefix` in the annotation that `value` makes, or null.
static const char *annotation(Value value, const char *intrinsic, const char *prefix) {
  if (!starts_with(callee_name(value), intrinsic)) return NULL;
  const char *text = string_in(operand(value, 1));
  return starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

static const char *member_annotation(Value value) {
  return annotation(value, "llvm.ptr.annotation", MEMBER_ANNOTATION);
}

bool is_member_marker(Value value) { return member_annotation(value); }
uint64_t member_size(Value marker) { return strtoull(member_annotation(marker), NULL, 10); }
const char *member_name(Value marker) { return strchr(member_annotation(marker), ' ') + 1; }

static unsigned name_kind(const Unit *unit) {
  return LLVMGetMDKindIDInContext(unit->context, VARIABLE_ANNOTATION, strlen(VARIABLE_ANNOTATION) - 1);
}

void adopt_variable_names(Unit *unit, Value function) {
  FOR_INSTRUCTIONS(instruction, function) {
    const char *name = annotation(instruction, "llvm.var.annotation", VARIABLE_ANNOTATION);
    if (!name) continue;
    LLVMMetadataRef text = LLVMMDStringInContext2(unit->context, name, strlen(name));
    if (LLVMIsAAllocaInst(operand(instruction, 0)))
      LLVMSetMetadata(operand(instruction, 0), name_kind(unit),
                      LLVMMetadataAsValue(unit->context, LLVMMDNodeInContext2(unit->context, &text, 1)));
    LLVMInstructionEraseFromParent(instruction);
  }
}

const char *variable_name(Unit *unit, Value variable) {
  if (LLVMIsAGlobalVariable(variable))
    return LLVMGetLinkage(variable) == LLVMPrivateLinkage ? NULL : name_of(variable);
  Value node = LLVMIsAAllocaInst(variable) ? LLVMGetMetadata(variable, name_kind(unit)) : NULL;
  if (!node) return NULL;
  unsigned length = 0;
  const char *name = LLVMGetMDString(operand(node, 0), &length);
  return unit_text(unit, name, length);
}

void remove_marker(Value marker) { replace_and_erase(marker, operand(marker, 0)); }

void remove_all_markers(Value function) {
  FOR_INSTRUCTIONS(instruction, function)
    if (is_marker(instruction))
      remove_marker(instruction);
    else if (is_outcome(instruction) || is_descriptor_marker(instruction))
      replace_and_erase(instruction, LLVMConstAllOnes(LLVMTypeOf(instruction)));
}

void remove_marker_declarations(Unit *unit) {
  for (Value function = LLVMGetFirstFunction(unit->module), next = NULL; function; function = next) {
    next = LLVMGetNextFunction(function);
    if (starts_with(name_of(function), MARKER_PREFIX)) LLVMDeleteFunction(function);
  }
}
