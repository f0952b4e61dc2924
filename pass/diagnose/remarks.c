#include "remarks.h"

#include "common/site.h"
#include "ir/locations.h"
#include "normalize/pointers.h"

#include <llvm-c/DebugInfo.h>
#include <stdio.h>

static const char *explanation(Analysis *analysis, const Access *access) {
  if (!has_check_from(access, DECIDED_AT_LAUNCH)) return "is proven safe at compile time";
  if (!has_check_from(access, DECIDED_ON_DEVICE))
    return "is proven safe at each launch, and checked if that fails";
  if (!is_kernel(analysis->function)) return "is checked on the device: its function is not inlined";
  if (access->may_be_out_of_scope) return "is checked on the device: the variable's scope may have ended";
  if (!access->object.root && arrlen(all_roots(analysis->roots, access->marker)) > 1)
    return "is checked on the device: the pointer can lead into several objects";
  if (!access->object.root || root_kind(analysis->roots, access->object.root) == ROOT_LOADED)
    return "is checked on the device: the pointer is read from memory or made from an integer";
  if (access->object.stage == DECIDED_ON_DEVICE)
    return "is checked on the device: the launch does not bound its index";
  if (access->alignment.stage == DECIDED_ON_DEVICE)
    return "is checked on the device: its alignment differs between threads";
  return "is checked on the device: the launch does not bound its index into a member array";
}

void explain_accesses(Analysis *analysis, const Access *accesses, Memo *remarked) {
  Unit *unit = analysis->unit;
  FOR_EACH(access, accesses) {
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(access->marker);
    Location place = location_at(unit, user_frame(unit, location));
    const char *text = is_exempt(unit, location) ? "is exempt" : explanation(analysis, access);
    char remark[256];
    (void)snprintf(remark, sizeof remark, "%s %s [gpubounds-explain]",
                   access->shape.flags & SITE_WRITES ? "write" : "read", text);
    if (memo_add(remarked,
                 KEY(place.file, (uint64_t)place.line << 32 | place.column, text, access->shape.flags)))
      unit->compiler->remark(unit->compiler, &place, remark);
  }
}

void list_unchecked(Unit *unit, const UncheckedAccess *unchecked, Memo *remarked) {
  const Compiler *compiler = unit->compiler;
  FOR_EACH(access, unchecked) {
    Location place = location_at(unit, user_frame(unit, LLVMInstructionGetDebugLoc(access->instruction)));
    char text[256];
    (void)snprintf(text, sizeof text, "access is not checked: %s [gpubounds-unchecked]", access->reason);
    if (!is_exempt(unit, LLVMInstructionGetDebugLoc(access->instruction)) &&
        memo_add(remarked, KEY(place.file, place.line, access->reason)))
      (compiler->lists_unchecked ? compiler->remark : compiler->advise)(compiler, &place, text);
  }
}
