// Mends what keeps nvlink from linking Clang's relocatable code.
#include "lowering.h"

#include <stdio.h>
#include <string.h>

static bool is_listed_for_host(Value list) {
  FOR_USES(use, list)
    if (!strcmp(name_of(LLVMGetUser(use)), "__clang_gpu_used_external")) return true;
  return false;
}

// Clang declares another file's kernel as a plain function.
static void declare_as_kernel_if_launched(Value function) {
  FOR_USES(use, function) {
    Value user = LLVMGetUser(use);
    if (LLVMIsAConstantArray(user)
            ? is_listed_for_host(user)
            : strstr(callee_name(user), "cudaLaunchDevice") && operand(user, 0) == function)
      LLVMSetFunctionCallConv(function, LLVMPTXKernelCallConv);
  }
}

// Clang renames a static variable once host code uses it, and the kernels before that use keep the old name.
static void merge_with_old_name(Unit *unit, Value variable) {
  const char *suffix = strstr(name_of(variable), "__static__");
  Value old = suffix
                  ? LLVMGetNamedGlobalWithLength(unit->module, name_of(variable), suffix - name_of(variable))
                  : NULL;
  if (!old) return;
  LLVMReplaceAllUsesWith(old, variable);
  LLVMDeleteGlobal(old);
}

void mend_relocatable_device_code(Unit *unit) {
  FOR_FUNCTIONS(function, unit->module)
    if (LLVMIsDeclaration(function)) declare_as_kernel_if_launched(function);
  for (Value variable = LLVMGetFirstGlobal(unit->module); variable; variable = LLVMGetNextGlobal(variable))
    merge_with_old_name(unit, variable);
}

// Clang names a relocatable module after its source's path, so two files kernel.cu of different folders could
// not be linked. The name gets its digits from what the module holds instead.
void make_module_name_unique(Unit *unit) {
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
