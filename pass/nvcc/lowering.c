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

// Clang declares another file's kernel as a plain function, which nvlink refuses.
static void declare_launched_kernels(Unit *unit) {
  FOR_FUNCTIONS(function, unit->module)
    FOR_USES(use, function) {
      Value user = LLVMGetUser(use);
      if (strstr(callee_name(user), "cudaLaunchDevice") && LLVMIsDeclaration(function) &&
          operand(user, 0) == function)
        LLVMSetFunctionCallConv(function, LLVMPTXKernelCallConv);
    }
}

// Clang names a relocatable module after its source's path, so two files kernel.cu of different folders could
// not be linked. The name gets its digits from what the module holds instead.
static void make_module_name_unique(Unit *unit) {
  Value identifier = NULL;
  size_t hash = 0;
  for (Value variable = LLVMGetFirstGlobal(unit->module); variable; variable = LLVMGetNextGlobal(variable)) {
    const char *section = LLVMGetSection(variable);
    size_t size = 0;
    const char *code = section && !strcmp(section, "__nv_relfatbin")
                           ? LLVMGetAsString(LLVMGetInitializer(variable), &size)
                           : NULL;
    if (code) hash = stbds_hash_bytes((void *)code, size, hash);
    if (section && !strcmp(section, "__nv_module_id")) identifier = variable;
  }
  if (!identifier) return;
  FOR_FUNCTIONS(function, unit->module) hash = stbds_hash_string((char *)name_of(function), hash);
  char old[64], unique[64], symbol[128];
  int length = snprintf(old, sizeof old, "%s", string_in(identifier));
  (void)snprintf(unique, length + 1, "__nv_%016zx", hash);
  LLVMSetInitializer(identifier, LLVMConstStringInContext2(unit->context, unique, length, false));
  (void)snprintf(symbol, sizeof symbol, "__fatbinwrap%s", old);
  set_name(LLVMGetNamedGlobalAlias(unit->module, symbol, strlen(symbol)), "__fatbinwrap", unique);
  (void)snprintf(symbol, sizeof symbol, "__cudaRegisterLinkedBinary%s", old);
  set_name(LLVMGetNamedFunction(unit->module, symbol), "__cudaRegisterLinkedBinary", unique);
}

void lower_nvcc_features(Unit *unit, bool is_device) {
  for (Value variable = LLVMGetFirstGlobal(unit->module), next = NULL; variable; variable = next) {
    next = LLVMGetNextGlobal(variable);
    const char *section = LLVMGetSection(variable);
    if (!section || strcmp(section, MANAGED_SECTION) != 0) continue;
    LLVMSetSection(variable, "");
    (is_device ? mark_as_managed : lower_managed_on_host)(unit, variable);
  }
  if (!is_device) {
    make_module_name_unique(unit);
    return;
  }
  Value annotations = LLVMGetNamedGlobal(unit->module, "llvm.global.annotations");
  for (int i = 0; annotations && i < LLVMGetNumOperands(LLVMGetInitializer(annotations)); ++i)
    apply_annotation(operand(LLVMGetInitializer(annotations), i));
  declare_launched_kernels(unit);
  define_as_trap(unit, "__cxa_pure_virtual");
  define_as_trap(unit, "__cxa_deleted_virtual");
}
