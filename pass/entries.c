#include "entries.h"

#include "common/abi.h"
#include "ir/build.h"
#include "normalize/accesses.h"

#include <llvm-c/Comdat.h>
#include <stdlib.h>
#include <string.h>

static bool is_direct_call(LLVMUseRef use) {
  Value user = LLVMGetUser(use);
  return callee_of(user) && LLVMGetOperandUse(user, LLVMGetNumOperands(user) - 1) == use;
}

bool is_entry_point(const Unit *unit, Value function) {
  LLVMLinkage linkage = LLVMGetLinkage(function);
  if (unit->compiler->is_relocatable && linkage != LLVMInternalLinkage && linkage != LLVMLinkOnceODRLinkage)
    return true;
  shim_drop_dead_constant_users(function);
  FOR_USES(use, function)
    if (!is_direct_call(use)) return true;
  return false;
}

static bool is_built_in(Value callee) {
  const char *name = name_of(callee);
  return LLVMGetIntrinsicID(callee) || starts_with(name, "__") || starts_with(name, "gpubounds.") ||
         !strcmp(name, "vprintf") || !strcmp(name, "malloc") || !strcmp(name, "free");
}

bool calls_unknown_code(Value function) {
  FOR_INSTRUCTIONS(call, function) {
    if (!LLVMIsACallInst(call) || assembly_of(call)) continue;
    if (!callee_of(call) || (LLVMIsDeclaration(callee_of(call)) && !is_built_in(callee_of(call))))
      return true;
  }
  return false;
}

void take_place_of(Value checked, Value original) {
  Value *calls = NULL;
  FOR_USES(use, original)
    if (is_direct_call(use)) arrput(calls, LLVMGetUser(use));
  LLVMReplaceAllUsesWith(original, checked);
  FOR_EACH(call, calls) LLVMSetOperand(*call, LLVMGetNumOperands(*call) - 1, original);
  arrfree(calls);

  LLVMSetLinkage(checked, LLVMGetLinkage(original));
  LLVMSetVisibility(checked, LLVMGetVisibility(original));
  LLVMSetComdat(checked, LLVMGetComdat(original));
  char *name = strdup(name_of(original));
  set_name(original, name, "__gpubounds_unchecked");
  set_name(checked, name, "");
  free(name);
  LLVMSetLinkage(original, LLVMInternalLinkage);
  LLVMSetComdat(original, NULL);
}

static bool synchronizes_grid(Value function) {
  FOR_INSTRUCTIONS(call, function)
    if (strstr(callee_name(call), ".envreg") || (assembly_of(call) && strstr(assembly_of(call), "%envreg")))
      return true;
  return false;
}

static bool calls_other_functions(Value function) {
  FOR_INSTRUCTIONS(call, function)
    if (callee_of(call) && !LLVMIsDeclaration(callee_of(call)) && !is_libdevice(callee_of(call))) return true;
  return calls_unknown_code(function);
}

// One such instruction can need more than 32 registers.
static bool multiplies_matrices(Value function) {
  FOR_INSTRUCTIONS(call, function)
    if (strstr(assembly_of(call) ? assembly_of(call) : callee_name(call), "mma.")) return true;
  return false;
}

// Checks take registers, and whatever launched unchecked must still launch. With 64 a block can have 1024
// threads; with 32 any grid whose blocks were all resident at once still is.
static void limit_registers(const Unit *unit, Value entry, bool polls) {
  // The device linker refuses a limit that a separately compiled callee exceeds.
  if (has_text_attribute(entry, "nvvm.maxnreg") ||
      (unit->compiler->is_relocatable && calls_other_functions(entry)))
    return;
  bool is_tuned = has_text_attribute(entry, "nvvm.maxntid") || multiplies_matrices(entry);
  if (synchronizes_grid(entry) || (polls && !is_tuned)) {
    remove_text_attribute(entry, "nvvm.maxntid");
    remove_text_attribute(entry, "nvvm.minctasm");
    set_text_attribute(entry, "nvvm.maxnreg", "32");
  } else if (!has_text_attribute(entry, "nvvm.maxntid")) {
    set_text_attribute(entry, "nvvm.maxntid", "1024");
  }
}

// ptxas cannot tell that the calls behind a lookup are rare, and would rather run fewer threads than spill
// around them.
void keep_full_occupancy(const Unit *unit, Value twin) {
  if (!unit->compiler->is_relocatable && !calls_other_functions(twin) &&
      !has_text_attribute(twin, "nvvm.maxnreg") && !has_text_attribute(twin, "nvvm.maxntid"))
    set_text_attribute(twin, "nvvm.maxnreg", "32");
}

void name_twin(Value twin, Value entry, const char *suffix) {
  set_name(twin, name_of(entry), suffix);
  LLVMSetLinkage(twin,
                 LLVMGetLinkage(entry) == LLVMExternalLinkage ? LLVMExternalLinkage : LLVMWeakODRLinkage);
  shim_keep_global(twin);
}

void install_kernel(Unit *unit, Value kernel, Value entry, Value twin, bool polls) {
  take_place_of(entry, kernel);
  limit_registers(unit, entry, polls);
  if (unit->compiler->makes_module) {
    build_at_entry(unit, entry);
    build_call(unit, NULL, "__gpubounds_expect_runtime", NULL, 0);
  }
  name_twin(twin, entry, TWIN_SUFFIX);
  if (twin != kernel) shim_delete_body(kernel);
}
