#include "debug_atomics.h"

#include "ir/build.h"

#include <string.h>

static bool is_short_atomic(const Unit *unit, Value instruction) {
  const char *assembly = assembly_of(instruction);
  if (assembly) return (strstr(assembly, "atom.") || strstr(assembly, "red.")) && strstr(assembly, "16");
  return (LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction)) &&
         LLVMSizeOfTypeInBits(unit->layout, LLVMTypeOf(operand(instruction, 1))) == 16;
}

void store_after_short_atomics(Unit *unit) {
  if (!shim_has_full_debug_information(unit->module)) return;
  FOR_FUNCTIONS(function, unit->module)
    FOR_INSTRUCTIONS(instruction, function) {
      if (!is_short_atomic(unit, instruction)) continue;
      build_after(unit, instruction);
      Value slot = build_variable(function, unit->i32);
      LLVMSetVolatile(LLVMBuildStore(unit->builder, int32(unit, 0), slot), true);
    }
}
