// Decides the accesses that fail their inline comparison, where the bounds in it were only a guess or a
// suppression may apply.
#include "judge.h"

#include "lookup.h"
#include "record.h"
#include "waivers.h"

static bool reaches_target(SettledInquiry inquiry) {
  return object_is_known(READ_OBJECT(inquiry->question.object)) &&
         (inquiry->note || root_may_reach(inquiry->question.origin, READ_OBJECT(inquiry->around),
                                          READ_OBJECT(inquiry->question.object)));
}

static bool fits(SettledInquiry inquiry) {
  return object_is_live(READ_OBJECT(inquiry->question.object)) &&
         object_holds(READ_OBJECT(inquiry->question.object), inquiry->question.address,
                      inquiry->question.width);
}

static bool may_be_displaced(SettledInquiry inquiry) {
  return root_may_be_displaced(inquiry->question.origin, READ_OBJECT(inquiry->around),
                               READ_OBJECT(inquiry->question.object)) &&
         !object_holds(READ_OBJECT(inquiry->around), inquiry->question.address, inquiry->question.width);
}

static bool is_bound_by_note(Inquiry inquiry) {
  return inquiry->note >= OBJECT_ANCHOR &&
         inquiry->question.site->flags &
             (SITE_FROM_ARGUMENT | (inquiry->note == OBJECT_STORED_ANCHOR ? SITE_FROM_MEMORY : 0));
}

// For an address that no object holds.
static bool is_unreadable(Inquiry inquiry) {
  enum { VIRTUAL_ADDRESS_BITS = 57 };
  if (inquiry->question.address >> VIRTUAL_ADDRESS_BITS) return true;
#pragma nounroll
  for (int i = 0; __gpubounds_channel && i < CHANNEL_HOST_RANGES; ++i)
    if (inquiry->question.address - channel()->header.host_only[i].start <
        channel()->header.host_only[i].size)
      return true;
  return false;
}

// Leaves in the question the object that an access derived from the root has to lie within.
static Observation resolve(Inquiry inquiry) {
  inquiry->sought = inquiry->question.origin;
  if (find_object(inquiry, true)) return OBSERVED_UNSETTLED;
  if (is_bound_by_note(inquiry) && inquiry->question.object.kind != OBJECT_UNKNOWN) return OBSERVED_NOTHING;
  COPY(IN_INQUIRY, &inquiry->around, IN_INQUIRY, &inquiry->question.object);
  inquiry->sought = inquiry->question.address;
  if (find_object(inquiry, false)) return OBSERVED_UNSETTLED;
  if (reaches_target((SettledInquiry)inquiry)) return OBSERVED_NOTHING;
  if (fits((SettledInquiry)inquiry) && may_be_displaced((SettledInquiry)inquiry)) return OBSERVED_CROSSING;
  if (object_owns(READ_OBJECT(inquiry->around), inquiry->question.origin))
    COPY(IN_INQUIRY, &inquiry->question.object, IN_INQUIRY, &inquiry->around);
  else if (inquiry->question.origin < NULL_PAGE_SIZE || inquiry->question.address < NULL_PAGE_SIZE)
    set_kind(inquiry, OBJECT_NULL, SPACE_GLOBAL);
  else if (inquiry->question.site->flags & SITE_CONSTANT_ADDRESS || is_unreadable(inquiry))
    set_kind(inquiry, OBJECT_WILD, SPACE_GLOBAL);
  return OBSERVED_NOTHING;
}

// Whether the access is legal, or else is left to the host to judge.
static bool is_allowed(Inquiry inquiry) {
  Observation observation = resolve(inquiry);
  if (!is_aligned(inquiry)) return false;
  if (!observation) {
    if (inquiry->question.object.kind != OBJECT_UNKNOWN) return fits((SettledInquiry)inquiry);
    count_unknown_access();
    if (inquiry->question.object.space != SPACE_GLOBAL) return true;
    observation = OBSERVED_UNKNOWN;
  }
  record_observation(inquiry, observation);
  return true;
}

// Whether an update of the table is stuck behind this kernel. A site that has faulted may do so a billion
// times more, and is spared the trip to the host.
static COLD bool table_is_behind(Inquiry inquiry) {
  refresh_reads(inquiry);
  return __gpubounds_channel && !inquiry->question.site->kinds_seen &&
         ((volatile FaultLog *)channel()->header.log)->late_updates != channel()->header.late_updates;
}

// Returns whether the access is to be performed all the same.
static COLD bool handle_fault(Inquiry inquiry) {
  if (origin_is_tag(inquiry->question.origin)) {
    inquiry->question.object.kind = tagged_kind(inquiry->question.origin);
    inquiry->question.object.space = tagged_space(inquiry->question.origin);
  }
  FaultKind kind = fault_in(inquiry->question.object.kind, is_aligned(inquiry));
  bool has_waiver = is_waived(inquiry, kind);
  // Only a launch that the runtime never saw has no channel. Failing it is better than hiding the fault.
  if (!__gpubounds_channel) __builtin_trap();
  record_fault(inquiry, kind, has_waiver);
  // A variable keeps its memory beyond its scope.
  bool is_only_late =
      inquiry->question.object.kind == OBJECT_OUT_OF_SCOPE &&
      object_holds(READ_OBJECT(inquiry->question.object), inquiry->question.address, inquiry->question.width);
  return (has_waiver || is_only_late) && is_harmless(inquiry);
}

COLD bool __gpubounds_judge(Inquiry inquiry, const Scope *scope) {
  uint32_t width = inquiry->question.site->width;
  if (width) inquiry->question.width = width;
  inquiry->scope = scope;
  // What the first look has found may be stale.
#pragma nounroll
  for (inquiry->is_fresh = false; !origin_is_tag(inquiry->question.origin); inquiry->is_fresh = true) {
    if (is_allowed(inquiry)) return true;
    if (inquiry->is_fresh) break;
    if (table_is_behind(inquiry) && is_aligned(inquiry)) return true;
  }
  return handle_fault(inquiry);
}

// Returns the address at which an access of constant width is to be performed: its own, or a sink.
COLD void *__gpubounds_redirect(uint64_t address, uint64_t origin, Site *site, uint64_t base, uint64_t size,
                                const Scope *scope) {
  static _Alignas(SINK_BYTES) char sinks[2][SINK_BYTES]; // That of reads stays zero.
  InquiryState state;
  Inquiry inquiry = (Inquiry)&state;
  inquiry->question.address = address;
  inquiry->question.origin = origin;
  inquiry->question.site = site;
  inquiry->question.object.base = base;
  inquiry->question.object.size = size;
  if (__gpubounds_judge(inquiry, scope)) return (void *)inquiry->question.address;
  return sinks[(inquiry->question.site->flags & SITE_WRITES) != 0];
}

// The same for an access that has not been compared.
__attribute__((noinline)) void *__gpubounds_check(uint64_t address, uint64_t origin, Site *site,
                                                  uint64_t base, uint64_t size, const Scope *scope) {
  if (object_holds((Object){.base = base, .size = size}, address, IN_GLOBAL_MEMORY(site)->width) &&
      !(address & (IN_GLOBAL_MEMORY(site)->alignment - 1)))
    return (void *)address;
  return __gpubounds_redirect(address, origin, site, base, size, scope);
}
