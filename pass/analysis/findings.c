#include "findings.h"

#include "alignment.h"
#include "bounding.h"
#include "common/fault.h"
#include "common/object.h"
#include "ir/locations.h"
#include "prepare/pointers.h"
#include "values.h"

#include <inttypes.h>
#include <llvm-c/DebugInfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DETAIL_SIZE = 512 };

typedef struct {
  FaultKind kind;
  char detail[DETAIL_SIZE];
} Finding;

static Range range_of_poly(Analysis *analysis, Poly value, const Guard *guard) {
  return range_in_any_launch(&analysis->program, bound(analysis, value, guard));
}

static void name_object(Analysis *analysis, Value root, char name[DETAIL_SIZE / 2]) {
  const char *mangled = is_member_marker(root) ? member_name(root) : variable_name(analysis->unit, root);
  char *plain = mangled ? shim_demangle(mangled) : NULL;
  const char *scope = plain ? strrchr(plain, ':') : NULL;
  if (plain)
    (void)snprintf(name, DETAIL_SIZE / 2, "'%s'", scope ? scope + 1 : plain);
  else
    (void)snprintf(name, DETAIL_SIZE / 2, "a variable");
  free(plain);
}

static bool find_constant_address(Analysis *analysis, const Access *access, Finding *finding) {
  int64_t address = 0;
  if (root_kind(analysis, access->object.root) != ROOT_CONSTANT ||
      !poly_is_constant(poly_of(analysis, access->marker), &address))
    return false;
  finding->kind = (uint64_t)address < NULL_PAGE_SIZE ? FAULT_NULL_POINTER : FAULT_WILD_POINTER;
  (void)snprintf(finding->detail, DETAIL_SIZE, "at address 0x%" PRIx64 ", which no object has", address);
  return true;
}

static bool find_misalignment(Analysis *analysis, const Access *access, Finding *finding) {
  Value root = access->object.root;
  RootKind kind = root_kind(analysis, root);
  int64_t rest = 0;
  uint32_t alignment = access->shape.alignment;
  if (kind != ROOT_VARIABLE && kind != ROOT_DYNAMIC_SHARED) return false;
  if (!poly_is_constant(uneven_terms(analysis, offset_from(analysis, access->marker, root), alignment),
                        &rest) ||
      !rest)
    return false;
  char name[DETAIL_SIZE / 2];
  name_object(analysis, root, name);
  finding->kind = FAULT_MISALIGNED;
  (void)snprintf(finding->detail, DETAIL_SIZE,
                 "in %s needs an offset that is a multiple of %" PRIu32 ", but misses one by %" PRId64, name,
                 alignment, rest & (alignment - 1));
  return true;
}

static bool find_overrun(Analysis *analysis, const Access *access, Check check, int64_t width,
                         const Guard *guard, Finding *finding) {
  if (check.stage == DECIDED_AT_COMPILE_TIME) return false;
  uint64_t size = is_member_marker(check.root) ? member_size(check.root) : 0;
  if (!size && !variable_size(analysis->unit, check.root, &size)) return false;
  Range offset = range_of_poly(analysis, offset_from(analysis, access->marker, check.root), guard);
  if (range_is_empty(offset) || !range_is_bounded(offset) ||
      (offset.hi >= 0 && offset.lo <= (int64_t)size - width))
    return false;
  char name[DETAIL_SIZE / 2];
  name_object(analysis, check.root, name);
  const char *extent = offset.hi < 0 ? " or less" : " or more";
  finding->kind = FAULT_OUT_OF_BOUNDS;
  (void)snprintf(finding->detail, DETAIL_SIZE,
                 "at offset %" PRId64 "%s leaves %s, which has %" PRIu64 " bytes",
                 offset.hi < 0 ? offset.hi : offset.lo, range_is_single(offset) ? "" : extent, name, size);
  return true;
}

static bool find_fault(Analysis *analysis, const Access *access, int64_t width, Finding *finding) {
  const Guard *guard = guard_of_block(analysis, block_of(access->marker));
  if (!access->object.root ||
      (guard && range_is_empty(range_in_any_launch(&analysis->program, guard->reach))))
    return false;
  bool found = find_constant_address(analysis, access, finding) ||
               find_misalignment(analysis, access, finding) ||
               find_overrun(analysis, access, access->object, width, guard, finding);
  for (int i = 0; i < MEMBER_NESTING_LIMIT && !found; ++i)
    found = find_overrun(analysis, access, access->members[i], width, guard, finding);
  return found;
}

static void warn(Unit *unit, const Access *access, int64_t width, const Finding *finding, Memo *warned) {
  LLVMMetadataRef frame = user_frame(unit, LLVMInstructionGetDebugLoc(access->marker));
  Location place = location_at(unit, frame);
  if (!memo_add(warned, KEY(place.file, place.line, place.column, finding->kind))) return;
  char text[2 * DETAIL_SIZE];
  (void)snprintf(text, sizeof text, "%s of %" PRId64 " byte%s %s [gpubounds-%s]",
                 access->shape.flags & SITE_WRITES ? "write" : "read", width, width == 1 ? "" : "s",
                 finding->detail, fault_name(finding->kind));
  unit->compiler->warn(unit->compiler, &place, text);
  while (frame && (frame = LLVMDILocationGetInlinedAt(frame))) {
    place = location_at(unit, frame);
    if (!place.is_library) unit->compiler->note(unit->compiler, &place, "called from here");
  }
}

void warn_of_certain_faults(Analysis *analysis, const Access *accesses, Memo *warned) {
  FOR_EACH(access, accesses) {
    int64_t width = 0;
    Finding finding;
    if (has_check_from(access, DECIDED_AT_LAUNCH) && constant_value(access->shape.width, &width) &&
        width > 0 && find_fault(analysis, access, width, &finding))
      warn(analysis->unit, access, width, &finding, warned);
  }
}
