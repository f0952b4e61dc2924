#include "waivers.h"

#include "lookup.h"

enum { SMALLEST_PAGE_BITS = 12 };

uint32_t total_shared_bytes(void) __asm__("llvm.nvvm.read.ptx.sreg.total_smem_size");

INLINED bool is_waived(Inquiry inquiry, FaultKind kind) {
  if (!__gpubounds_channel || !channel()->header.waiver_count) return false;
  uint32_t open = 0;
#pragma nounroll
  for (uint32_t i = 0; i < channel()->header.timeline_count; ++i) open |= channel()->open_gates[i];
#pragma nounroll
  for (uint32_t i = 0; open && i < channel()->header.waiver_count; ++i) {
    const Waiver *waiver = &channel()->waivers[i];
    if (waiver->gate & open && waiver->kinds >> kind & 1 &&
        (!waiver->site || waiver->site == (uint64_t)inquiry->question.site) &&
        (!waiver->width || waiver->width == inquiry->question.width))
      return true;
  }
  return false;
}

static uint64_t last_byte(Inquiry inquiry) { return inquiry->question.address + inquiry->question.width - 1; }

static bool is_in_shared_window(Inquiry inquiry) {
  uint32_t offset = (uint64_t)(__attribute__((address_space(3))) char *)(char *)inquiry->question.address;
  return space_of(inquiry->question.address) == SPACE_SHARED &&
         offset + inquiry->question.width <= total_shared_bytes() + channel()->header.reserved_shared_bytes;
}

static bool is_on_pages_of_object(Inquiry inquiry) {
  return inquiry->question.object.kind < OBJECT_FREED_BLOCK &&
         inquiry->question.address >> SMALLEST_PAGE_BITS >= inquiry->question.object.base >>
             SMALLEST_PAGE_BITS &&
         last_byte(inquiry) >> SMALLEST_PAGE_BITS <=
             (inquiry->question.object.base + inquiry->question.object.size - 1) >> SMALLEST_PAGE_BITS;
}

INLINED bool is_harmless(Inquiry inquiry) {
  if (!is_aligned(inquiry) || last_byte(inquiry) < inquiry->question.address) return false;
  // The judge hears of a member only if the access lies in the object around it.
  if (inquiry->question.object.kind == OBJECT_MEMBER || inquiry->question.object.kind == OBJECT_OUT_OF_SCOPE)
    return true;
  if (inquiry->question.object.space == SPACE_LOCAL) return false;
  if (inquiry->question.object.space == SPACE_SHARED) return is_in_shared_window(inquiry);
  if (is_on_pages_of_object(inquiry)) return true;
  if (inquiry->question.object.space == SPACE_CONSTANT) return false;
  inquiry->sought = inquiry->question.address;
  inquiry->scope = 0;
  find_object(inquiry, false);
  return inquiry->question.object.kind < OBJECT_RELEASED_BLOCK &&
         last_byte(inquiry) < inquiry->question.object.limit;
}
