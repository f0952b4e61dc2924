#include "lowering.h"

#include "ir/build.h"

#include <stdio.h>
#include <string.h>

#define MANAGED_SECTION "gpubounds.managed"
#define ATTRIBUTE_ANNOTATION "gpubounds.attribute "

static void mark_as_managed(Unit *unit, Value variable) {
  LLVMMetadataRef fields[] = {LLVMValueAsMetadata(variable),
                              LLVMMDStringInContext2(unit->context, "managed", strlen("managed")),
                              LLVMValueAsMetadata(int32(unit, 1))};
  LLVMAddNamedMetadataOperand(
      unit->module, "nvvm.annotations",
      LLVMMetadataAsValue(unit->context, LLVMMDNodeInContext2(unit->context, fields, 3)));
}

static Value without_casts(Value constant) {
  return opcode_of(constant) == LLVMAddrSpaceCast ? operand(constant, 0) : constant;
}

// An annotation holds its target, its text, a file, a line and a struct of its arguments.
static void apply_annotation(Value annotation) {
  Value function = without_casts(operand(annotation, 0));
  const char *text = string_in(without_casts(operand(annotation, 1)));
  if (!LLVMIsAFunction(function) || !starts_with(text, ATTRIBUTE_ANNOTATION)) return;
  Value arguments = LLVMIsAGlobalVariable(without_casts(operand(annotation, 4)));
  char numbers[64] = "0";
  unsigned count = arguments ? LLVMCountStructElementTypes(LLVMGlobalGetValueType(arguments)) : 0;
  for (unsigned i = 0, length = 0; i < count && i < 3; ++i)
    length += snprintf(
        numbers + length, sizeof numbers - length, "%s%u", i ? "," : "",
        (unsigned)LLVMConstIntGetZExtValue(LLVMGetAggregateElement(LLVMGetInitializer(arguments), i)));
  set_text_attribute(function, text + strlen(ATTRIBUTE_ANNOTATION), numbers);
}

// Tables of virtual functions name these, and no library on the device defines them.
static void define_as_trap(Unit *unit, const char *name) {
  Value function = LLVMGetNamedFunction(unit->module, name);
  if (!function || !LLVMIsDeclaration(function)) return;
  LLVMSetLinkage(function, LLVMInternalLinkage);
  LLVMPositionBuilderAtEnd(unit->builder, LLVMAppendBasicBlockInContext(unit->context, function, ""));
  LLVMSetCurrentDebugLocation2(unit->builder, NULL);
  build_call(unit, LLVMVoidTypeInContext(unit->context), "llvm.trap", NULL, 0);
  LLVMBuildUnreachable(unit->builder);
}

void lower_nvcc_features(Unit *unit, bool is_device) {
  if (unit->compiler->is_relocatable)
    (is_device ? mend_relocatable_device_code : make_module_name_unique)(unit);
  for (Value variable = LLVMGetFirstGlobal(unit->module), next = NULL; variable; variable = next) {
    next = LLVMGetNextGlobal(variable);
    const char *section = LLVMGetSection(variable);
    if (!section || strcmp(section, MANAGED_SECTION) != 0) continue;
    LLVMSetSection(variable, "");
    (is_device ? mark_as_managed : lower_managed_on_host)(unit, variable);
  }
  if (!is_device) {
    give_stubs_nvcc_names(unit);
    return;
  }
  Value annotations = LLVMGetNamedGlobal(unit->module, "llvm.global.annotations");
  for (int i = 0; annotations && i < LLVMGetNumOperands(LLVMGetInitializer(annotations)); ++i)
    apply_annotation(operand(LLVMGetInitializer(annotations), i));
  define_as_trap(unit, "__cxa_pure_virtual");
  define_as_trap(unit, "__cxa_deleted_virtual");
}
