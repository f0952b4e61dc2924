// On the host, nvcc gives a kernel its own name, where Clang calls it __device_stub__NAME. Files from nvcc
// and GCC can launch a checked kernel, and the reverse, only if both use nvcc's name.
#include "lowering.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PREFIX "__device_stub__"

// `digits` of those before the prefix are taken for the length of the kernel's identifier.
static char *without_prefix(const char *stub, int digits) {
  const char *prefix = strstr(stub, PREFIX);
  char *name = NULL;
  if (!digits) return strdup(prefix + strlen(PREFIX));
  if (asprintf(&name, "%.*s%ld%s", (int)(prefix - stub - digits), stub,
               strtol(prefix - digits, NULL, 10) - (long)strlen(PREFIX), prefix + strlen(PREFIX)) < 0)
    abort();
  return name;
}

// A namespace may end in digits too, so only demangling tells where the length starts.
static char *kernel_name(const char *stub) {
  if (starts_with(stub, PREFIX)) return without_prefix(stub, 0);
  char *wanted = shim_demangle(stub);
  char *prefix = strstr(wanted, PREFIX);
  char *found = NULL;
  if (prefix) memmove(prefix, prefix + strlen(PREFIX), strlen(prefix + strlen(PREFIX)) + 1);
  for (int digits = 1; !found && isdigit(strstr(stub, PREFIX)[-digits]); ++digits) {
    char *name = without_prefix(stub, digits);
    char *readable = shim_demangle(name);
    if (!strcmp(readable, wanted)) found = strdup(name);
    free(readable);
    free(name);
  }
  free(wanted);
  return found;
}

void give_stubs_nvcc_names(Unit *unit) {
  // Only gpubounds-nvcc sets this mark. A plain Clang command may link with objects that have no such names.
  if (!LLVMGetNamedGlobal(unit->module, "__gpubounds_as_nvcc")) return;
  FOR_FUNCTIONS(stub, unit->module) {
    LLVMLinkage linkage = LLVMGetLinkage(stub);
    char *name =
        linkage != LLVMInternalLinkage && strstr(name_of(stub), PREFIX) ? kernel_name(name_of(stub)) : NULL;
    if (name && (LLVMIsDeclaration(stub) || linkage == LLVMAvailableExternallyLinkage)) {
      set_name(stub, name, "");
    } else if (name) {
      Value alias = LLVMAddAlias2(unit->module, LLVMGlobalGetValueType(stub), 0, stub, name);
      LLVMSetLinkage(alias, linkage == LLVMExternalLinkage ? linkage : LLVMWeakODRLinkage);
      LLVMSetVisibility(alias, LLVMGetVisibility(stub));
    }
    free(name);
  }
}
