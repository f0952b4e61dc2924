#include "lookup.h"

#include "heap.h"

Channel *__gpubounds_channel = 0;

static STEP bool find_variable(Inquiry inquiry) {
#pragma clang loop unroll(disable)
  for (const volatile Scope *scope = inquiry->question.scope; scope; scope = scope->caller)
#pragma clang loop unroll(disable)
    for (uint32_t i = 0; i < scope->count; ++i) {
      if (inquiry->sought - scope->objects[i].base >= scope->objects[i].size) continue;
      COPY_OBJECT(inquiry->object, scope->objects[i]);
      inquiry->object.limit = inquiry->object.base + inquiry->object.size;
      return true;
    }
  return false;
}

static STEP bool find_block(Inquiry inquiry) {
  const volatile Object *object =
      __gpubounds_channel ? table_seek(channel()->header.table, inquiry->sought) : 0;
  if (object && object->kind >= OBJECT_HINT) ++object;
  if (!object || object->base > inquiry->sought) return false;
  COPY_OBJECT(inquiry->object, *object);
  return true;
}

void find_object(Inquiry inquiry) {
  if (!find_variable(inquiry) && !find_heap_block(inquiry) && !find_block(inquiry))
    set_kind(inquiry, OBJECT_UNKNOWN, space_of(inquiry->sought));
}

STEP void follow_note(Inquiry inquiry) {
  const volatile Object *note =
      __gpubounds_channel ? table_seek(channel()->header.table, inquiry->sought) : 0;
  inquiry->note = note && note->kind >= OBJECT_HINT && note->base == inquiry->sought ? note->kind : 0;
  if (inquiry->note) inquiry->sought = note->size;
}

STEP bool undo_later_changes(Inquiry inquiry) {
  if (!inquiry->object.timeline ||
      channel()->fences[inquiry->object.timeline & ~IS_RESHAPED] >= inquiry->object.fence)
    return false;
  if (inquiry->object.kind != OBJECT_PEER_BLOCK) inquiry->object.kind = OBJECT_BLOCK;
  return inquiry->object.timeline & IS_RESHAPED;
}

// A kernel that has faulted may do so a billion times more, and is spared the trip to the host.
STEP bool table_is_behind(void) {
  return __gpubounds_channel && channel()->faulted_grid != grid_identity() &&
         ((volatile FaultLog *)channel()->header.log)->late_updates != channel()->header.late_updates;
}

STEP bool is_unreadable(Inquiry inquiry) {
  enum { VIRTUAL_ADDRESS_BITS = 57 };
  if (inquiry->address >> VIRTUAL_ADDRESS_BITS) return true;
#pragma clang loop unroll(disable)
  for (int i = 0; __gpubounds_channel && i < CHANNEL_HOST_RANGES; ++i)
    if (inquiry->address - channel()->header.host_only[i].start < channel()->header.host_only[i].size)
      return true;
  return false;
}

STEP void count_unknown_access(void) {
  enum { ENOUGH_TO_TELL = 1 << 20 }; // Counting for ever would make every warp queue at one address.
  if (__gpubounds_channel && channel()->unknown_accesses < ENOUGH_TO_TELL)
    __atomic_fetch_add(&channel()->unknown_accesses, 1, __ATOMIC_RELAXED);
}
