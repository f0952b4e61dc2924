#include "sides.h"

#include "pass.h"

#include <string.h>

// Each run judges only its own side's assembly, and its own side's calls from __host__ __device__ functions.
static bool is_judged_by_side(Value function) {
  if (has_text_attribute(function, DEVICE_ATTRIBUTE) || starts_with(name_of(function), "llvm.nvvm."))
    return true;
  FOR_INSTRUCTIONS(instruction, function)
    if (assembly_of(instruction)) return true;
  return false;
}

bool sides_may_differ(LLVMModuleRef host_code) {
  if (LLVMGetNamedMetadata(host_code, ARCHITECTURE_ATTRIBUTE, strlen(ARCHITECTURE_ATTRIBUTE))) return true;
  FOR_FUNCTIONS(function, host_code)
    if (is_judged_by_side(function)) return true;
  return false;
}
