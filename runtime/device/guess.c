// Finds bounds within which every access derived from a pointer is legal. The rest go to __gpubounds_judge.
#include "lookup.h"

typedef uint64_t Guess __attribute__((vector_size(16))); // Base and size.

static const uint64_t UNKNOWN_VARIABLE_REACH = 1 << 18;

static STEP void guess_beyond_table(Inquiry inquiry) {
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
  if (inquiry->object.kind >= OBJECT_FREED_BLOCK) inquiry->object.size = 0;
}

// `may_free` is set where a block of the device heap can be freed between this guess and its use.
EXPORTED_INLINE Guess __gpubounds_guess(uint64_t root, const Scope *scope, Inquiry inquiry, bool may_free,
                                        const Table *table) {
  if (__builtin_expect(table != 0, 1)) {
    table = IN_GLOBAL_MEMORY(table);
    Guess guess = *(const Guess *)&table->shortcuts[table_shortcut(root)];
    if (__builtin_expect(root - guess[0] < guess[1], 1)) return guess;
    const Object *object = table_seek(table, root);
    if (object && root - object->base < object->size && object_is_live(*object))
      return (Guess){object->base, object->size};
  }
  if (!root) return (Guess){0, 0};
  inquiry->sought = root;
  inquiry->question.scope = scope;
  guess_beyond_table(inquiry);
  return (Guess){inquiry->object.base,
                 may_free && inquiry->object.kind == OBJECT_HEAP_BLOCK ? 0 : inquiry->object.size};
}

// In a loop, the next pointer mostly leads into the same object as the last.
EXPORTED_INLINE Guess __gpubounds_guess_again(uint64_t root, const Scope *scope, Inquiry inquiry,
                                              bool may_free, const Table *table, Guess *last) {
  if (__builtin_expect(root - (*last)[0] >= (*last)[1], 0))
    *last = __gpubounds_guess(root, scope, inquiry, may_free, table);
  return *last;
}

// A kernel may go on reading a table that has been replaced: the runtime keeps it, and the judge reads the
// new one.
EXPORTED_INLINE const Table *__gpubounds_table(void) {
  return __gpubounds_channel ? IN_GLOBAL_MEMORY(__gpubounds_channel)->header.table : 0;
}
