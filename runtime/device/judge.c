// Decides the accesses that fail their inline comparison.
#include "lookup.h"
#include "record.h"
#include "waivers.h"

// Not volatile, so that each field is only loaded where it is compared.
typedef const __attribute__((address_space(5))) InquiryState *SettledInquiry;

static FaultKind fault_of(Inquiry inquiry) {
  switch (inquiry->object.kind) {
  case OBJECT_FREED_BLOCK:
  case OBJECT_FREED_HEAP_BLOCK:
  case OBJECT_RELEASED_BLOCK: return FAULT_USE_AFTER_FREE;
  case OBJECT_OUT_OF_SCOPE: return FAULT_USE_AFTER_SCOPE;
  case OBJECT_NULL: return FAULT_NULL_POINTER;
  case OBJECT_PEER_BLOCK:
  case OBJECT_WILD: return FAULT_WILD_POINTER;
  default: return is_aligned(inquiry) ? FAULT_OUT_OF_BOUNDS : FAULT_MISALIGNED;
  }
}

static STEP bool reaches_target(SettledInquiry inquiry) {
  return object_is_known(READ_OBJECT(inquiry->object)) &&
         (inquiry->note || root_may_reach(inquiry->question.origin, READ_OBJECT(inquiry->around),
                                          READ_OBJECT(inquiry->object)));
}

static STEP bool fits(SettledInquiry inquiry) {
  return object_is_live(READ_OBJECT(inquiry->object)) &&
         object_holds(READ_OBJECT(inquiry->object), inquiry->address, inquiry->question.width);
}

static STEP bool may_be_displaced(SettledInquiry inquiry) {
  return root_may_be_displaced(inquiry->question.origin, READ_OBJECT(inquiry->around),
                               READ_OBJECT(inquiry->object)) &&
         !object_holds(READ_OBJECT(inquiry->around), inquiry->address, inquiry->question.width);
}

static bool is_bound_by_note(Inquiry inquiry) {
  return inquiry->note >= OBJECT_ANCHOR &&
         inquiry->question.site->flags &
             (SITE_FROM_ARGUMENT | (inquiry->note == OBJECT_STORED_ANCHOR ? SITE_FROM_MEMORY : 0));
}

typedef enum { MUST_FIT, IS_UNSETTLED, CROSSES } Resolution;

// Leaves in `object` the one that an access derived from the root has to lie within.
static Resolution resolve(Inquiry inquiry) {
  inquiry->sought = inquiry->question.origin;
  follow_note(inquiry);
  find_object(inquiry);
  if (undo_later_changes(inquiry)) return IS_UNSETTLED;
  if (is_bound_by_note(inquiry) && inquiry->object.kind != OBJECT_UNKNOWN) return MUST_FIT;
  COPY_OBJECT(inquiry->around, inquiry->object);
  inquiry->sought = inquiry->address;
  find_object(inquiry);
  if (undo_later_changes(inquiry)) return IS_UNSETTLED;
  if (reaches_target((SettledInquiry)inquiry)) return MUST_FIT;
  if (fits((SettledInquiry)inquiry) && may_be_displaced((SettledInquiry)inquiry)) return CROSSES;
  if (object_owns(READ_OBJECT(inquiry->around), inquiry->question.origin))
    COPY_OBJECT(inquiry->object, inquiry->around);
  else if (inquiry->question.origin < NULL_PAGE_SIZE || inquiry->address < NULL_PAGE_SIZE)
    set_kind(inquiry, OBJECT_NULL, SPACE_GLOBAL);
  else if (inquiry->question.site->flags & SITE_CONSTANT_ADDRESS || is_unreadable(inquiry))
    set_kind(inquiry, OBJECT_WILD, SPACE_GLOBAL);
  return MUST_FIT;
}

static void take_bounds_as_given(Inquiry inquiry) {
  set_kind(inquiry, inquiry->question.origin & 0xff, inquiry->question.origin >> 8 & 0xff);
  inquiry->object.base = inquiry->question.base;
  inquiry->object.size = inquiry->question.size;
}

// Returns whether the access is legal, or has the benefit of the doubt. Sets the kind of an observation, if
// the host is to hear of one.
static bool is_acquitted(Inquiry inquiry) {
  Resolution resolution = resolve(inquiry);
  if (!is_aligned(inquiry)) return false;
  if (resolution != MUST_FIT) {
    inquiry->kind = resolution == CROSSES ? OBSERVED_CROSSING : OBSERVED_UNSETTLED;
    return true;
  }
  if (inquiry->object.kind != OBJECT_UNKNOWN) return fits((SettledInquiry)inquiry) || table_is_behind();
  count_unknown_access();
  if (inquiry->object.space == SPACE_GLOBAL) inquiry->kind = OBSERVED_UNKNOWN;
  return true;
}

// For a twin's bounds that are the last word.
EXPORTED_COLD void __gpubounds_convict(Inquiry inquiry) {
  inquiry->address = inquiry->question.base + inquiry->question.offset;
  take_bounds_as_given(inquiry);
  inquiry->kind = fault_of(inquiry);
  inquiry->is_waived = false;
  record_fault(inquiry, true);
}

// Records a fault if the access is one. Returns whether it is to be performed.
EXPORTED_COLD bool __gpubounds_judge(Inquiry inquiry) {
  inquiry->address = inquiry->question.base + inquiry->question.offset;
  inquiry->kind = 0;
  inquiry->is_waived = false;
  if (origin_is_tag(inquiry->question.origin)) {
    take_bounds_as_given(inquiry);
  } else if (is_acquitted(inquiry)) {
    if (inquiry->kind) record_fault(inquiry, false);
    return true;
  }
  inquiry->kind = fault_of(inquiry);
  inquiry->is_waived = is_waived(inquiry);
  bool is_performed = inquiry->is_waived && is_harmless(inquiry);
  record_fault(inquiry, !is_performed);
  return is_performed;
}
