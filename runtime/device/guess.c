// Finds bounds within which every access derived from a pointer is legal. The rest go to __gpubounds_judge.
#include "lookup.h"

typedef uint64_t Guess __attribute__((vector_size(16))); // Base and size.

static const uint64_t UNKNOWN_VARIABLE_REACH = 1 << 18;

static STEP void guess_beyond_table(Inquiry inquiry) {
  follow_note(inquiry);
  find_object(inquiry);
  if (inquiry->object.kind == OBJECT_UNKNOWN && inquiry->object.space != SPACE_GLOBAL) {
    // A variable of a function that handed on no scope. There is nothing to check it against.
    count_unknown_access();
    inquiry->object.base = inquiry->sought - UNKNOWN_VARIABLE_REACH;
    inquiry->object.size = 2 * UNKNOWN_VARIABLE_REACH;
    return;
  }
  // A root that points into no object is most often one-based, so the next object is the likely one.
  if (!object_owns(READ_OBJECT(inquiry->object), inquiry->sought)) {
    inquiry->sought += DISPLACEMENT_LIMIT;
    find_object(inquiry);
  }
  undo_later_changes(inquiry);
  if (inquiry->object.kind >= OBJECT_FREED_BLOCK) inquiry->object.size = 0;
}

static inline bool leads_into(uint64_t root, Guess guess) {
  return __builtin_expect(root - guess[0] < guess[1], 1);
}

static EXPORTED_INLINE Guess search(uint64_t root, const Scope *scope, Inquiry inquiry, bool may_free,
                                    uint64_t table) {
  const Object *object = table ? table_seek(IN_GLOBAL_MEMORY((const Table *)table), root) : 0;
  if (object && root - object->base < object->size && object_is_live(*object))
    return (Guess){object->base, object->size};
  inquiry->sought = root;
  inquiry->question.scope = scope;
  guess_beyond_table(inquiry);
  return (Guess){inquiry->object.base,
                 may_free && inquiry->object.kind == OBJECT_HEAP_BLOCK ? 0 : inquiry->object.size};
}

// The block that `root` may be the start of.
EXPORTED_INLINE Guess __gpubounds_shortcut(uint64_t root, uint64_t table) {
  if (__builtin_expect(!table, 0)) return (Guess){0, 0};
  return *(const Guess *)&IN_GLOBAL_MEMORY((const Table *)table)->shortcuts[table_shortcut(root)];
}

// `may_free` is set where a block of the device heap can be freed between this guess and its use.
// `last` holds an earlier guess, which is tried before or after the shortcuts.
EXPORTED_INLINE Guess __gpubounds_guess(uint64_t root, const Scope *scope, Inquiry inquiry, bool may_free,
                                        uint64_t table, Guess *last, uint32_t expects_last) {
  // Null points into no object, so it may reach any.
  if (expects_last && (leads_into(root, *last) || !root)) return *last;
  Guess guess = __gpubounds_shortcut(root, table);
  if (leads_into(root, guess)) return expects_last ? *last = guess : guess;
  if (!expects_last && leads_into(root, *last)) return *last;
  if (!root) return (Guess){0, 0};
  return *last = search(root, scope, inquiry, may_free, table);
}

// A kernel may go on reading a table that has been replaced: the runtime keeps it, and the judge reads the
// new one.
EXPORTED_INLINE uint64_t __gpubounds_table(void) {
  return __gpubounds_channel ? (uint64_t)IN_GLOBAL_MEMORY(__gpubounds_channel)->header.table : 0;
}
