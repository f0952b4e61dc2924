// Finds bounds within which every access derived from a pointer is legal. The rest go to __gpubounds_judge.
#include "lookup.h"

typedef uint64_t Guess __attribute__((vector_size(16))); // Base and size.

static const uint64_t UNKNOWN_VARIABLE_REACH = 1 << 18;

// Answers in the question's object.
static COLD void search(Inquiry inquiry, uint64_t table) {
  const Object *object = table ? table_seek(IN_GLOBAL_MEMORY((const Table *)table), inquiry->sought) : 0;
  if (object && inquiry->sought - object->base < object->size && object_is_live(*object)) {
    COPY(IN_INQUIRY, &inquiry->question.object, const, object);
    return;
  }
  find_object(inquiry, true);
  if (inquiry->question.object.kind == OBJECT_UNKNOWN && inquiry->question.object.space != SPACE_GLOBAL) {
    // A variable of a function that handed on no scope. There is nothing to check it against.
    count_unknown_access();
    inquiry->question.object.base = inquiry->sought - UNKNOWN_VARIABLE_REACH;
    inquiry->question.object.size = 2 * UNKNOWN_VARIABLE_REACH;
    return;
  }
  // A root that points into no object is most often one-based, so the next object is the likely one.
  if (!object_owns(READ_OBJECT(inquiry->question.object), inquiry->sought)) {
    inquiry->sought += DISPLACEMENT_LIMIT;
    find_object(inquiry, false);
  }
  if (inquiry->question.object.kind >= OBJECT_FREED_BLOCK) inquiry->question.object.size = 0;
}

static inline bool leads_into(uint64_t root, Guess guess) {
  return __builtin_expect(root - guess[0] < guess[1], 1);
}

// The block that `root` may be the start of.
INLINED Guess __gpubounds_shortcut(uint64_t root, uint64_t table) {
  if (__builtin_expect(!table, 0)) return (Guess){0, 0};
  return *(const Guess *)&IN_GLOBAL_MEMORY((const Table *)table)->shortcuts[table_shortcut(root)];
}

// `may_free` is set where a block of the device heap can be freed between this guess and its use.
// `last` holds an earlier guess, which is tried before or after the shortcuts.
INLINED Guess __gpubounds_guess(uint64_t root, const Scope *scope, Inquiry inquiry, bool may_free,
                                uint64_t table, Guess *last, uint32_t expects_last) {
  // Null points into no object, so it may reach any.
  if (expects_last && (leads_into(root, *last) || !root)) return *last;
  Guess guess = __gpubounds_shortcut(root, table);
  if (leads_into(root, guess)) return expects_last ? *last = guess : guess;
  if (!expects_last && leads_into(root, *last)) return *last;
  if (!root) return (Guess){0, 0};
  inquiry->sought = root;
  inquiry->scope = scope;
  search(inquiry, table);
  bool may_go = may_free && inquiry->question.object.kind == OBJECT_HEAP_BLOCK;
  return *last = (Guess){inquiry->question.object.base, may_go ? 0 : inquiry->question.object.size};
}

// A kernel may go on reading a table that has been replaced: the runtime keeps it, and the judge reads the
// new one.
INLINED uint64_t __gpubounds_table(void) { return (uint64_t)current_table(); }
