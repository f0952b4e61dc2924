#include "waivers.h"

#include "lookup.h"

enum { SMALLEST_PAGE_BITS = 12 };

uint32_t total_shared_bytes(void) __asm__("llvm.nvvm.read.ptx.sreg.total_smem_size");

STEP bool is_waived(Inquiry inquiry) {
  if (!__gpubounds_channel || !channel()->header.waiver_count) return false;
  uint32_t open = 0;
#pragma clang loop unroll(disable)
  for (uint32_t i = 0; i < channel()->header.timeline_count; ++i) open |= channel()->open_gates[i];
#pragma clang loop unroll(disable)
  for (uint32_t i = 0; open && i < channel()->header.waiver_count; ++i) {
    const volatile Waiver *waiver = &channel()->waivers[i];
    if (waiver->gate & open && waiver->kinds >> inquiry->kind & 1 &&
        (!waiver->site || waiver->site == (uint64_t)inquiry->question.site) &&
        (!waiver->width || waiver->width == inquiry->question.width))
      return true;
  }
  return false;
}

static uint64_t last_byte(Inquiry inquiry) { return inquiry->address + inquiry->question.width - 1; }

static STEP bool is_in_shared_window(Inquiry inquiry) {
  uint32_t offset = (uint64_t)(__attribute__((address_space(3))) char *)(char *)inquiry->address;
  return space_of(inquiry->address) == SPACE_SHARED &&
         offset + inquiry->question.width <= total_shared_bytes() + channel()->header.reserved_shared_bytes;
}

static STEP bool is_on_pages_of_object(Inquiry inquiry) {
  return inquiry->object.kind < OBJECT_FREED_BLOCK &&
         inquiry->address >> SMALLEST_PAGE_BITS >= inquiry->object.base >> SMALLEST_PAGE_BITS &&
         last_byte(inquiry) >> SMALLEST_PAGE_BITS <= (inquiry->object.base + inquiry->object.size - 1) >>
             SMALLEST_PAGE_BITS;
}

bool is_harmless(Inquiry inquiry) {
  if (!is_aligned(inquiry) || last_byte(inquiry) < inquiry->address) return false;
  // The judge hears of a member only if the access lies in the object around it.
  if (inquiry->object.kind == OBJECT_MEMBER || inquiry->object.kind == OBJECT_OUT_OF_SCOPE) return true;
  if (inquiry->object.space == SPACE_LOCAL) return false;
  if (inquiry->object.space == SPACE_SHARED) return is_in_shared_window(inquiry);
  if (is_on_pages_of_object(inquiry)) return true;
  if (inquiry->object.space == SPACE_CONSTANT) return false;
  COPY_OBJECT(inquiry->around, inquiry->object);
  inquiry->sought = inquiry->address;
  inquiry->question.scope = 0;
  find_object(inquiry);
  bool is_mapped = inquiry->object.kind < OBJECT_RELEASED_BLOCK && last_byte(inquiry) < inquiry->object.limit;
  COPY_OBJECT(inquiry->object, inquiry->around);
  return is_mapped;
}
