#include "device.h"

#include "common/abi.h"
#include "entries.h"
#include "forms.h"
#include "ir/bitcode.h"
#include "ir/locations.h"
#include "lower/debug_atomics.h"
#include "normalize/accesses.h"

// With -fgpu-rdc, all files share one.
static void show_to_runtime(Value global) {
  LLVMSetLinkage(global, LLVMWeakAnyLinkage);
  LLVMSetExternallyInitialized(global, true);
  shim_keep_global(global);
}

static void link_device_runtime(Unit *unit, bool makes_calls) {
  if (makes_calls) show_to_runtime(unit_data(unit, CALLS_SYMBOL, "", 1, ADDRESS_SPACE_GLOBAL));
  if (LLVMGetNamedFunction(unit->module, "__gpubounds_malloc"))
    show_to_runtime(unit_data(unit, HEAP_SYMBOL, "", 1, ADDRESS_SPACE_GLOBAL));
  unit_link(unit, device_bitcode, (uintptr_t)device_bitcode_end - (uintptr_t)device_bitcode);
  show_to_runtime(LLVMGetNamedGlobal(unit->module, CHANNEL_SYMBOL));
}

static Device device_create(Unit *unit) {
  Device device = {.unit = unit, .warner = unit->compiler->wants_warnings ? warner_create(unit) : NULL};
  Value *originals = NULL;
  FOR_FUNCTIONS(function, unit->module) {
    adopt_variable_names(unit, function);
    if (!LLVMIsDeclaration(function) && !is_libdevice(function)) arrput(originals, function);
  }
  FOR_EACH(function, originals)
    if (is_kernel(*function) || is_entry_point(unit, *function) ||
        LLVMGetLinkage(*function) == LLVMExternalLinkage)
      flat_copy_of(unit, &device.copies, *function);
  FOR_EACH(function, originals) remove_all_markers(*function);
  arrfree(originals);
  return device;
}

static void device_destroy(Device *device) {
  if (device->warner) warner_destroy(device->warner);
  site_table_free(&device->sites);
  hmfree(device->remarked);
  hmfree(device->callees);
  hmfree(device->partly_checked);
}

void instrument_device(Unit *unit) {
  Device device = device_create(unit);
  FOR_EACH(each, device.copies.all) {
    const FlatCopy *flat = *each;
    device.unwarned = name_of(flat->original);
    if (is_kernel(flat->original))
      instrument_kernel(&device, flat);
    else if (is_entry_point(unit, flat->original))
      instrument_other(&device, flat, true);
    else if (!flat->is_inlined && device.warner)
      instrument_other(&device, flat, false);
  }
  delete_flat_copies(&device.copies);
  remove_marker_declarations(unit);
  store_after_short_atomics(unit);
  site_table_emit(unit, &device.sites);
  link_device_runtime(unit, device.makes_calls);
  device_destroy(&device);
}

void examine_device(Unit *unit) {
  Device device = device_create(unit);
  FOR_EACH(each, device.copies.all) {
    const FlatCopy *flat = *each;
    if (flat->is_inlined && !is_entry_point(unit, flat->original)) continue;
    device.unwarned = name_of(flat->original);
    Subject subject = subject_create(&device, flat->copy, false);
    subject_destroy(&subject);
  }
  delete_flat_copies(&device.copies);
  device_destroy(&device);
}
