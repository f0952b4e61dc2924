#include "lookup.h"

#include "heap.h"

Channel *__gpubounds_channel = 0;

static bool find_variable(Inquiry inquiry) {
#pragma nounroll
  for (const Scope *scope = inquiry->scope; scope; scope = scope->caller)
#pragma nounroll
    for (uint32_t i = 0; i < (uint32_t)scope->count; ++i) {
      if (inquiry->sought - scope->objects[i].base >= scope->objects[i].size) continue;
      COPY(IN_INQUIRY, &inquiry->question.object, const, &scope->objects[i]);
      inquiry->question.object.limit = inquiry->question.object.base + inquiry->question.object.size;
      return true;
    }
  return false;
}

// Null if the table has none.
static const Object *find_block(Inquiry inquiry, bool is_root) {
  const Table *table = current_table();
#pragma nounroll
  for (const Object *object = 0; table && (object = table_seek(IN_GLOBAL_MEMORY(table), inquiry->sought));
       is_root = false) {
    bool is_note = object->kind >= OBJECT_HINT;
    if (!is_note || !is_root || object->base != inquiry->sought)
      return object[is_note].base <= inquiry->sought ? &object[is_note] : 0;
    inquiry->note = object->kind;
    inquiry->sought = object->size;
  }
  return 0;
}

COLD bool find_object(Inquiry inquiry, bool is_root) {
  if (is_root) inquiry->note = 0;
  if (find_variable(inquiry) || find_heap_block(inquiry)) return false;
  const Object *block = find_block(inquiry, is_root);
  if (!block) {
    set_kind(inquiry, OBJECT_UNKNOWN, space_of(inquiry->sought));
    return false;
  }
  COPY(IN_INQUIRY, &inquiry->question.object, const, block);
  if (!block->timeline || channel()->fences[block->timeline & ~IS_RESHAPED] >= block->fence) return false;
  if (block->kind != OBJECT_PEER_BLOCK) inquiry->question.object.kind = OBJECT_BLOCK;
  return block->timeline & IS_RESHAPED;
}

INLINED void count_unknown_access(void) {
  enum { ENOUGH_TO_TELL = 1 << 20 }; // Counting for ever would make every warp queue at one address.
  // LLVM would give an `atom`.
  if (__gpubounds_channel && channel()->unknown_accesses < ENOUGH_TO_TELL)
    __asm__ volatile("red.global.add.u64 [%0], 1;" ::"l"(&__gpubounds_channel->unknown_accesses) : "memory");
}
