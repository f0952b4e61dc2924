#include "installation.h"

#include "normalize/calls.h"

#include <llvm-c/Comdat.h>
#include <stdlib.h>
#include <string.h>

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

// Checks take registers, and whatever launched unchecked must still launch. With 64 a block can have 1024
// threads; with 32 any grid whose blocks were all resident at once still is.
static void limit_registers(const Unit *unit, Value entry, bool polls) {
  // The device linker refuses a limit that a separately compiled callee exceeds.
  if (has_text_attribute(entry, "nvvm.maxnreg") ||
      (unit->compiler->is_relocatable && calls_other_functions(entry)))
    return;
  // One matrix product can need more than 32, and a grid synchronizes through an environment register.
  bool is_tuned = has_text_attribute(entry, "nvvm.maxntid") || mentions(entry, "mma.");
  if (mentions(entry, "envreg") || (polls && !is_tuned)) {
    remove_text_attribute(entry, "nvvm.maxntid");
    remove_text_attribute(entry, "nvvm.minctasm");
    set_text_attribute(entry, "nvvm.maxnreg", "32");
  } else if (!has_text_attribute(entry, "nvvm.maxntid")) {
    set_text_attribute(entry, "nvvm.maxntid", "1024");
  }
}

void install_entry(Unit *unit, Value entry, Value kernel, bool polls) {
  take_place_of(entry, kernel);
  limit_registers(unit, entry, polls);
  if (!unit->compiler->makes_module) return;
  build_at_entry(unit, entry);
  build_call(unit, NULL, "__gpubounds_expect_runtime", NULL, 0);
}

void install_twin(Value twin, Value entry, const char *suffix) {
  set_name(twin, name_of(entry), suffix);
  LLVMSetLinkage(twin,
                 LLVMGetLinkage(entry) == LLVMExternalLinkage ? LLVMExternalLinkage : LLVMWeakODRLinkage);
  shim_keep_global(twin);
}

// ptxas refuses a call under a lowered limit. Without these hints, all warps keep the registers that they
// started with.
void drop_register_hints(Form *form) {
  if (form->kind == FORM_TWIN && !form->looks_up) return;
  FOR_INSTRUCTIONS(call, form->function) {
    const char *text = assembly_of(call) ? assembly_of(call) : callee_name(call);
    if (strstr(text, "setmaxnreg") && strchr(text, ';') == strrchr(text, ';'))
      LLVMInstructionEraseFromParent(call);
  }
}

// A loop over an array of pointers needs its registers to overlap the lookups.
static bool is_in_each_iteration(Form *form, Value root) {
  Value array = LLVMIsALoadInst(root) ? single_root(form->roots, operand(root, 0)) : NULL;
  return array && root_kind(form->roots, array) == ROOT_ARGUMENT &&
         shim_loop_of(form->roots->flow, block_of(root));
}

static bool has_one_light_lookup(Form *form) {
  Value loaded = NULL;
  FOR_EACH(access, form->accesses)
    FOR_EACH(root, all_roots(form->roots, access->marker)) {
      if (root_kind(form->roots, *root) != ROOT_LOADED) continue;
      if (loaded && loaded != *root) return false;
      loaded = *root;
    }
  return loaded && !is_in_each_iteration(form, loaded);
}

// ptxas cannot tell that the calls behind a lookup are rare, and would rather run fewer threads than spill
// around them. In any other kernel, a limit would make the code that does run spill.
void keep_full_occupancy(Form *twin) {
  enum { TINY_KERNEL_SIZE = 64 }; // In instructions.
  Value kernel = twin->function;
  if (instruction_count(kernel) <= TINY_KERNEL_SIZE && has_one_light_lookup(twin) &&
      !twin->unit->compiler->is_relocatable && !calls_other_functions(kernel) &&
      !has_text_attribute(kernel, "nvvm.maxnreg") && !has_text_attribute(kernel, "nvvm.maxntid"))
    set_text_attribute(kernel, "nvvm.maxnreg", "32");
}
