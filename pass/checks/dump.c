#include "dump.h"

#include "ir/locations.h"

#include <llvm-c/DebugInfo.h>
#include <stdio.h>

static const char *property_name(const Access *access, const Check *check) {
  if (check->property == PROPERTY_ALIGNMENT) return "alignment";
  return check == &access->object ? "bounds" : "member bounds";
}

void dump_checks(Unit *unit, const Access *accesses) {
  static const char *const stages[] = {"at compile time", "at launch", "on the device"};
  FOR_EACH(access, accesses) {
    Location place = location_at(unit, user_frame(unit, LLVMInstructionGetDebugLoc(access->marker)));
    (void)fprintf(stderr, "; %u: %s at %u:%u", access->position,
                  access->shape.flags & SITE_WRITES ? "write" : "read", place.line, place.column);
    FOR_CHECKS(check, access)
    if (check->root || check->stage)
      (void)fprintf(stderr, ", %s %s", property_name(access, check), stages[check->stage]);
    (void)fputs(access->subscript.shape.width ? ", by its subscript\n" : "\n", stderr);
  }
}
