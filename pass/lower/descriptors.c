#include "descriptors.h"

#include "normalize/pointers.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

// A handle may also be read from a parameter.
static bool is_in_arguments(Unit *unit, Value marker) {
  Value source = operand(marker, DESCRIPTOR_HANDLE);
  bool is_handle = LLVMConstIntGetZExtValue(operand(marker, DESCRIPTOR_KIND)) != DESCRIPTOR_TENSOR_MAP;
  if (is_handle && LLVMIsAArgument(source)) return true;
  if (is_handle ? !LLVMIsALoadInst(source) : opcode_of(source) != LLVMPtrToInt) return false;
  Value *roots = roots_of(operand(source, 0));
  bool answer = roots;
  FOR_EACH(root, roots) answer &= by_value_type(strip_fields(unit, *root, &(int64_t){0})) != NULL;
  arrfree(roots);
  return answer;
}

uint32_t describe_descriptors(Unit *unit, Value function) {
  uint32_t flags = 0;
  FOR_INSTRUCTIONS(marker, function)
    if (is_descriptor_marker(marker))
      flags |= is_kernel(function) && is_in_arguments(unit, marker) ? PLAN_TAKES_DESCRIPTORS
                                                                    : PLAN_LOADS_DESCRIPTORS;
  return flags;
}

static Value box_bytes_of(Form *form, Value marker, PlanArgument map) {
  Unit *unit = form->unit;
  if (form->kind != FORM_TWIN) {
    build_before(unit, marker);
    return CALL(unit, unit->i64, "__gpubounds_box_bytes",
                build_byte_offset(unit, LLVMGetParam(form->function, map.parameter), map.offset));
  }
  unsigned index = parameter_index(first_extra_parameter(form)) + form->parameters->passes_table;
  for (const PlanArgument *each = form->parameters->maps; memcmp(each, &map, sizeof map) != 0; ++each)
    ++index;
  return LLVMGetParam(form->function, index);
}

void find_box_sizes(Form *form) {
  PlanArgument map;
  FOR_INSTRUCTIONS(marker, form->function)
    if (read_box_marker(marker, &map)) replace_and_erase(marker, box_bytes_of(form, marker, map));
}

void check_descriptors(Form *form) {
  Unit *unit = form->unit;
  FOR_INSTRUCTIONS(marker, form->function) {
    if (form->kind == FORM_TWIN || !is_descriptor_marker(marker)) continue;
    Value arguments[DESCRIPTOR_OPERANDS];
    for (int i = 0; i < DESCRIPTOR_OPERANDS; ++i) arguments[i] = operand(marker, i);
    arguments[DESCRIPTOR_FLAGS] =
        site_pointer(form, (SiteDescription){.location = LLVMInstructionGetDebugLoc(marker),
                                             .alignment = 1,
                                             .flags = LLVMConstIntGetZExtValue(arguments[DESCRIPTOR_FLAGS]) |
                                                      (is_kernel(form->function) ? 0 : SITE_IN_CALLEE)});
    build_before(unit, marker);
    replace_and_erase(
        marker, build_call(unit, unit->i1, "__gpubounds_check_descriptor", arguments, DESCRIPTOR_OPERANDS));
  }
}
