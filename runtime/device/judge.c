// Decides the accesses that fail their inline comparison.
#include "lookup.h"
#include "record.h"

static bool is_aligned(Inquiry inquiry) {
  return !(inquiry->address & (inquiry->question.site->alignment - 1));
}

static FaultKind fault_of(Inquiry inquiry) {
  switch (inquiry->object.kind) {
  case OBJECT_FREED_BLOCK:
  case OBJECT_FREED_HEAP_BLOCK: return FAULT_USE_AFTER_FREE;
  case OBJECT_OUT_OF_SCOPE: return FAULT_USE_AFTER_SCOPE;
  case OBJECT_NULL: return FAULT_NULL_POINTER;
  case OBJECT_WILD: return FAULT_WILD_POINTER;
  default: return is_aligned(inquiry) ? FAULT_OUT_OF_BOUNDS : FAULT_MISALIGNED;
  }
}

// Not volatile, so that each field is only loaded where it is compared.
static STEP bool reaches_target(const __attribute__((address_space(5))) InquiryState *inquiry) {
  return object_is_known(READ_OBJECT(inquiry->object)) &&
         root_may_reach(inquiry->question.origin, READ_OBJECT(inquiry->around), READ_OBJECT(inquiry->object));
}

// Leaves in `object` the one that an access derived from the root has to lie within.
static void resolve(Inquiry inquiry) {
  inquiry->sought = inquiry->question.origin;
  find_object(inquiry);
  COPY_OBJECT(inquiry->around, inquiry->object);
  inquiry->sought = inquiry->address;
  find_object(inquiry);
  if (reaches_target((const __attribute__((address_space(5))) InquiryState *)inquiry)) return;
  if (object_owns(READ_OBJECT(inquiry->around), inquiry->question.origin))
    COPY_OBJECT(inquiry->object, inquiry->around);
  else if (inquiry->question.origin < NULL_PAGE_SIZE || inquiry->address < NULL_PAGE_SIZE)
    set_kind(inquiry, OBJECT_NULL, SPACE_GLOBAL);
  else if (inquiry->question.site->flags & SITE_CONSTANT_ADDRESS || is_unreadable(inquiry))
    set_kind(inquiry, OBJECT_WILD, SPACE_GLOBAL);
}

static void take_bounds_as_given(Inquiry inquiry) {
  set_kind(inquiry, inquiry->question.origin & 0xff, inquiry->question.origin >> 8 & 0xff);
  inquiry->object.base = inquiry->question.base;
  inquiry->object.size = inquiry->question.size;
}

// For bounds that are the last word.
EXPORTED_COLD void __gpubounds_convict(Inquiry inquiry) {
  inquiry->address = inquiry->question.base + inquiry->question.offset;
  take_bounds_as_given(inquiry);
  inquiry->kind = fault_of(inquiry);
  record_fault(inquiry);
}

// Returns whether the access may be performed, and records a fault if not.
EXPORTED_COLD bool __gpubounds_judge(Inquiry inquiry) {
  inquiry->address = inquiry->question.base + inquiry->question.offset;
  if (origin_is_tag(inquiry->question.origin)) {
    take_bounds_as_given(inquiry);
  } else {
    resolve(inquiry);
    if (inquiry->object.kind == OBJECT_UNKNOWN && is_aligned(inquiry)) {
      count_unknown_access();
      return true;
    }
    if (inquiry->object.kind < OBJECT_FREED_BLOCK && is_aligned(inquiry) &&
        object_holds(READ_OBJECT(inquiry->object), inquiry->address, inquiry->question.width))
      return true;
  }
  inquiry->kind = fault_of(inquiry);
  record_fault(inquiry);
  return false;
}
