#include "remarks.h"

#include "common/site.h"
#include "ir/locations.h"
#include "normalize/pointers.h"

#include <llvm-c/DebugInfo.h>
#include <stdio.h>

static bool has_several_roots(Value pointer) {
  Value *roots = roots_of(pointer, false);
  bool has_several = arrlen(roots) > 1;
  arrfree(roots);
  return has_several;
}

static const char *explanation(Analysis *analysis, const Access *access) {
  if (!has_check_from(access, DECIDED_AT_LAUNCH)) return "is proven safe at compile time";
  if (!has_check_from(access, DECIDED_ON_DEVICE))
    return "is proven safe at each launch, and checked if that fails";
  if (!is_kernel(analysis->function)) return "is checked on the device: its function is not inlined";
  if (access->may_be_out_of_scope) return "is checked on the device: the variable's scope may have ended";
  if (!access->object.root && has_several_roots(access->marker))
    return "is checked on the device: the pointer can lead into several objects";
  if (!access->object.root || root_kind(analysis->roots, access->object.root) == ROOT_LOADED)
    return "is checked on the device: the pointer is read from memory or made from an integer";
  if (access->object.stage == DECIDED_ON_DEVICE)
    return "is checked on the device: the launch does not bound its index";
  if (access->alignment.stage == DECIDED_ON_DEVICE)
    return "is checked on the device: its alignment differs between threads";
  return "is checked on the device: the launch does not bound its index into a member array";
}

void explain_accesses(Analysis *analysis, const Access *accesses, Memo *explained) {
  Unit *unit = analysis->unit;
  FOR_EACH(access, accesses) {
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(access->marker);
    Location place = location_at(unit, user_frame(unit, location));
    const char *text = is_exempt(unit, location) ? "is exempt" : explanation(analysis, access);
    char remark[256];
    (void)snprintf(remark, sizeof remark, "%s %s [gpubounds-explain]",
                   access->shape.flags & SITE_WRITES ? "write" : "read", text);
    if (memo_add(explained,
                 KEY(place.file, (uint64_t)place.line << 32 | place.column, text, access->shape.flags)))
      unit->compiler->remark(unit->compiler, &place, remark);
  }
}
