// The state of one failed check while it is judged and recorded.
//
// ptxas gives a kernel the registers that it holds across a call plus all that the callee uses, however rare
// the call is. So the code behind a check works in small steps on this struct in local memory, and keeps
// next to nothing in registers.
#pragma once

#include "target.h"

typedef struct {
  Question question;
  uint64_t address;
  Object object;
  union {
    struct {
      Object around;   // What the root points into.
      uint64_t sought; // find_object looks for this, and answers in `object`.
    };
    struct {
      FaultRecord *record;
      uint64_t source_link, target_link, frame, frame_copy; // Addresses, while the site's text is copied.
      // These lie past the end of the struct above.
      uint32_t slot;
      uint8_t kind;
      uint8_t note; // The kind of the table's note on the root, or zero.
      bool is_waived, is_first;
    };
  };
} InquiryState;

_Static_assert(sizeof(InquiryState) <= INQUIRY_BYTES, "the pass reserves this much");

typedef volatile __attribute__((address_space(5))) InquiryState *Inquiry;

#define STEP __attribute__((noinline, cold))

static inline void set_kind(Inquiry inquiry, ObjectKind kind, Space space) {
  inquiry->object.base = inquiry->object.size = inquiry->object.limit = 0;
  inquiry->object.kind = kind;
  inquiry->object.space = space;
  inquiry->object.timeline = 0;
}

// Field by field, since a copy of the whole would pass through eight registers.
#define COPY_OBJECT(to, from)                                                                                \
  ((to).base = (from).base, (to).size = (from).size, (to).limit = (from).limit, (to).kind = (from).kind,     \
   (to).space = (from).space, (to).timeline = (from).timeline, (to).fence = (from).fence)

#define READ_OBJECT(from) ((Object){(from).base, (from).size, (from).limit, (from).kind, (from).space, 0, 0})

static inline bool is_aligned(Inquiry inquiry) {
  return !(inquiry->address & (inquiry->question.site->alignment - 1));
}
