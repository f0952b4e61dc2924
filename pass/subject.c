#include "subject.h"

#include "diagnose/remarks.h"
#include "ir/locations.h"
#include "normalize/integer_addresses.h"
#include "normalize/intrinsics.h"
#include "normalize/subword_atomics.h"

#include <llvm-c/DebugInfo.h>
#include <stdio.h>

static void list_unchecked(Device *device, const UncheckedAccess *unchecked) {
  const Compiler *compiler = device->unit->compiler;
  FOR_EACH(access, unchecked) {
    Location place =
        location_at(device->unit, user_frame(device->unit, LLVMInstructionGetDebugLoc(access->instruction)));
    char text[256];
    (void)snprintf(text, sizeof text, "access is not checked: %s [gpubounds-unchecked]", access->reason);
    if (memo_add(&device->remarked, KEY(place.file, place.line, access->reason)))
      compiler->remark(compiler, &place, text);
  }
}

Subject subject_create(Device *device, Value function, bool is_cautious) {
  const Compiler *compiler = device->unit->compiler;
  UncheckedAccess *unchecked = mark_special_accesses(device->unit, function);
  check_elements_of_words(device->unit, function);
  rebuild_integer_addresses(device->unit, function);
  Subject subject = {.analysis = analysis_create(device->unit, function)};
  subject.accesses = decide_accesses(&subject.analysis, is_cautious);
  subject.is_partly_checked = unchecked;
  FOR_EACH(access, subject.accesses) subject.is_partly_checked |= access->is_exempt;
  bool speaks = compiler->wants_warnings && !is_cautious;
  if (speaks && (device->unwarned || !is_kernel(function)))
    warn_of_accesses(device->warner, &subject.analysis, subject.accesses, device->unwarned);
  device->unwarned = NULL;
  if (speaks && compiler->explains) explain_accesses(&subject.analysis, subject.accesses, &device->remarked);
  if (speaks && compiler->lists_unchecked) list_unchecked(device, unchecked);
  arrfree(unchecked);
  return subject;
}

void subject_destroy(Subject *subject) {
  arrfree(subject->accesses);
  analysis_destroy(&subject->analysis);
}
