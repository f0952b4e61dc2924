#include "device.h"

#include "common/abi.h"
#include "ir/bitcode.h"
#include "lower/debug_atomics.h"
#include "normalize/accesses.h"
#include "normalize/call_promotion.h"
#include "normalize/calls.h"
#include "pipeline.h"

#include <stdio.h>

// With -fgpu-rdc, all files share one.
static void show_to_runtime(Value global) {
  LLVMSetLinkage(global, LLVMWeakAnyLinkage);
  LLVMSetExternallyInitialized(global, true);
  shim_keep_global(global);
}

// For each call of an internal function, LLVM's NVPTX back end walks all of its uses.
static void avoid_quadratic_calls(Value function) {
  enum { USE_LIMIT = 200 };
  size_t count = 0;
  FOR_USES(use, function) ++count;
  if (count > USE_LIMIT && starts_with(name_of(function), PRIVATE_PREFIX) &&
      !attribute_at(function, LLVMAttributeFunctionIndex, "alwaysinline"))
    LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
}

static void link_device_runtime(Unit *unit, bool makes_calls) {
  if (makes_calls) show_to_runtime(unit_data(unit, CALLS_SYMBOL, "", 1, ADDRESS_SPACE_GLOBAL));
  if (LLVMGetNamedFunction(unit->module, "__gpubounds_malloc"))
    show_to_runtime(unit_data(unit, HEAP_SYMBOL, "", 1, ADDRESS_SPACE_GLOBAL));
  unit_link(unit, device_bitcode, (uintptr_t)device_bitcode_end - (uintptr_t)device_bitcode);
  show_to_runtime(LLVMGetNamedGlobal(unit->module, CHANNEL_SYMBOL));
  // Files that are linked together would share them, whatever their limits on registers.
  if (!unit->compiler->is_relocatable)
    FOR_FUNCTIONS(function, unit->module) avoid_quadratic_calls(function);
}

// Lets the runtime find the tables of all files in a linked module.
static void publish_sites(Unit *unit, Value table, uint32_t hash) {
  char name[sizeof SITES_KERNEL_PREFIX + 8];
  (void)snprintf(name, sizeof name, SITES_KERNEL_PREFIX "%08x", hash);
  Value kernel = LLVMAddFunction(unit->module, name,
                                 LLVMFunctionType(LLVMVoidTypeInContext(unit->context), NULL, 0, false));
  LLVMSetFunctionCallConv(kernel, LLVMPTXKernelCallConv);
  LLVMSetLinkage(kernel, LLVMWeakAnyLinkage);
  LLVMPositionBuilderAtEnd(unit->builder, LLVMAppendBasicBlockInContext(unit->context, kernel, ""));
  LLVMSetCurrentDebugLocation2(unit->builder, NULL);
  LLVMBuildRetVoid(unit->builder);
  set_name(table, name, SITES_SUFFIX);
  show_to_runtime(table);
}

static void emit_sites(Device *device) {
  Value table = site_table_emit(device->unit, &device->sites);
  if (!table) return;
  LLVMSetGlobalConstant(table, false); // Kernels count their faults in it.
  if (device->unit->compiler->is_relocatable)
    publish_sites(device->unit, table, ((SiteTableHeader *)device->sites.bytes)->hash);
}

// A function that is only passed to a template has its address taken in the source, but not once that is
// inlined.
static bool is_called_indirectly(FlatCopies *copies, Value function) {
  shim_drop_dead_constant_users(function);
  FOR_USES(use, function) {
    Value user = LLVMGetUser(use);
    if (is_direct_call(use)) continue;
    if (!LLVMIsAInstruction(user)) return true;
    const FlatCopy *flat = memo_get(&copies->by_function, KEY(function_of(user)));
    if (flat && flat->copy == function_of(user) &&
        (flat->is_entry_point || flat->is_called || flat->is_inert))
      return true;
  }
  return false;
}

static bool is_entry_point(Device *device, Value function) {
  LLVMLinkage linkage = LLVMGetLinkage(function);
  return is_kernel(function) || is_called_indirectly(&device->copies, function) ||
         (device->unit->compiler->is_relocatable && linkage != LLVMInternalLinkage &&
          linkage != LLVMLinkOnceODRLinkage);
}

// Returns whether it has found any that is new.
static bool flatten_entry_points(Device *device, const Value *originals) {
  bool found = false;
  FOR_EACH(function, originals) {
    FlatCopy *flat = memo_get(&device->copies.by_function, KEY(*function));
    if ((flat && flat->is_entry_point) || !is_entry_point(device, *function)) continue;
    flat = flat_copy_of(device->unit, &device->copies, *function);
    found = flat->is_entry_point = true;
    FlatCopy **callees = flat_callees_of(&device->copies, flat);
    FOR_EACH(callee, callees) (*callee)->is_called = true;
    arrfree(callees);
  }
  return found;
}

static void flatten_functions(Device *device) {
  Unit *unit = device->unit;
  Value *originals = NULL;
  FOR_FUNCTIONS(function, unit->module) {
    adopt_variable_names(unit, function);
    if (!LLVMIsDeclaration(function) && !is_libdevice(function)) arrput(originals, function);
  }
  FOR_EACH(function, originals)
    if (LLVMGetLinkage(*function) == LLVMExternalLinkage) flat_copy_of(unit, &device->copies, *function);
  while (flatten_entry_points(device, originals)) {
  }
  FOR_EACH(flat, device->copies.all)
    if ((*flat)->is_entry_point || (*flat)->is_called) promote_indirect_calls(&device->copies, (*flat)->copy);
  FOR_EACH(function, originals) remove_all_markers(*function);
  arrfree(originals);
}

// Kernels come last, since their plans tell of their callees. A function that nothing uses still gets its
// warnings.
static Device process_functions(Unit *unit, bool makes_code) {
  check_step_names(unit->compiler);
  Device device = {.unit = unit, .warner = unit->compiler->wants_warnings ? warner_create(unit) : NULL};
  flatten_functions(&device);
  for (int kernels = 0; kernels <= 1; ++kernels)
    FOR_EACH(each, device.copies.all) {
      FlatCopy *flat = *each;
      bool is_used = flat->is_entry_point || flat->is_called;
      if (is_kernel(flat->original) == kernels && (is_used || (!flat->is_inlined && device.warner)))
        run_pipeline(&device, flat, makes_code && is_used);
    }
  delete_flat_copies(&device.copies);
  if (device.warner) warner_destroy(device.warner);
  hmfree(device.remarked);
  hmfree(device.callees);
  return device;
}

void instrument_device(Unit *unit) {
  Device device = process_functions(unit, true);
  remove_marker_declarations(unit);
  store_after_short_atomics(unit);
  emit_sites(&device);
  site_table_free(&device.sites);
  link_device_runtime(unit, device.makes_calls);
}

void examine_device(Unit *unit) { process_functions(unit, false); }
