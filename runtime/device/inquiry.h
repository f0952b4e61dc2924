// The state of one failed comparison or lookup, while the device runtime works on it.
//
// ptxas gives a kernel the registers that it holds across a call plus all that the callee uses, however rare
// the call is. So this code works on a struct in local memory, and keeps next to nothing in registers.
//
// ptxas also starts each function that has an atomic or a volatile read with a yield, after which a warp no
// longer reconverges where it would have. So what a correct program runs has neither.
#pragma once

#include "target.h"

typedef struct {
  Question question;
  Object around; // What the root points into.
  const Scope *scope;
  uint64_t sought; // find_object looks for this, and answers in the question's object.
  uint8_t note;    // The kind of the table's note on the root, or zero.
  bool is_fresh;
} InquiryState;

_Static_assert(sizeof(InquiryState) <= INQUIRY_BYTES, "the pass reserves this much");

#define IN_INQUIRY volatile IN_LOCAL_SPACE
typedef IN_INQUIRY InquiryState *Inquiry;
// Not volatile, so that each field is only loaded where it is compared.
typedef const IN_LOCAL_SPACE InquiryState *SettledInquiry;

static inline void set_kind(Inquiry inquiry, ObjectKind kind, Space space) {
  inquiry->question.object.base = inquiry->question.object.size = inquiry->question.object.limit = 0;
  inquiry->question.object.kind = kind;
  inquiry->question.object.space = space;
  inquiry->question.object.timeline = 0;
}

typedef uint32_t Quad __attribute__((vector_size(16)));

// Piece by piece, since a copy of the whole would pass through many registers.
#define COPY(to_kind, to, from_kind, from)                                                                   \
  _Pragma("unroll") for (size_t piece = 0; piece < sizeof *(from) / sizeof(Quad);                            \
                         ++piece)((to_kind Quad *)(to))[piece] = ((from_kind Quad *)(from))[piece]

#define READ_OBJECT(from) ((Object){(from).base, (from).size, (from).limit, (from).kind, (from).space, 0, 0})

static inline bool is_aligned(Inquiry inquiry) {
  return !(inquiry->question.address & (IN_GLOBAL_MEMORY(inquiry->question.site)->alignment - 1));
}

// Lets later reads see what the host and other multiprocessors have written. A fence would make ptxas turn
// each `red` of the kernel into the slower `atom`. The value is stored, since ptxas 13.0 miscompiles the
// loads around an unused one.
static inline void refresh_reads(Inquiry inquiry) {
  if (__gpubounds_channel)
    inquiry->around.limit = __atomic_load_n(&channel()->header.late_updates, __ATOMIC_ACQUIRE);
}
