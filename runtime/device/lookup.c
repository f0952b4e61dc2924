#include "lookup.h"

#include "heap.h"

Channel *__gpubounds_channel = 0;

static Object find_variable(uint64_t address, const Scope *scope) {
  for (; scope; scope = scope->caller)
    for (uint64_t i = 0; i < scope->count; ++i)
      if (address - scope->objects[i].base < scope->objects[i].size) {
        Object object = scope->objects[i];
        object.limit = object.base + object.size;
        return object;
      }
  return NO_OBJECT;
}

Object find_object(uint64_t address, const Scope *scope) {
  Object object = find_variable(address, scope);
  if (object_is_known(object) || !__gpubounds_channel) return object;
  object = heap_find(address);
  return object_is_known(object) ? object : table_find(__gpubounds_channel->header.table, address);
}

bool is_unreadable(uint64_t address) {
  enum { VIRTUAL_ADDRESS_BITS = 57 };
  if (address >> VIRTUAL_ADDRESS_BITS) return true;
  if (!__gpubounds_channel) return false;
  for (int i = 0; i < CHANNEL_HOST_RANGES; ++i) {
    AddressRange range = __gpubounds_channel->header.host_only[i];
    if (address - range.start < range.size) return true;
  }
  return false;
}

void count_unknown_access(void) {
  enum { ENOUGH_TO_TELL = 1 << 20 }; // Counting for ever would make every warp queue at one address.
  Channel *channel = __gpubounds_channel;
  if (channel && *(volatile uint64_t *)&channel->unknown_accesses < ENOUGH_TO_TELL)
    __atomic_fetch_add(&channel->unknown_accesses, 1, __ATOMIC_RELAXED);
}

static const uint64_t UNKNOWN_VARIABLE_REACH = 1 << 18;

typedef uint64_t Guess __attribute__((vector_size(16))); // Base and size.

static __attribute__((noinline)) Guess guess_beyond_table(uint64_t root, const Scope *scope) {
  Object around = find_object(root, scope);
  if (!object_is_known(around) && space_of(root) != SPACE_GLOBAL) {
    // A variable of a function that handed on no scope. There is nothing to check it against.
    count_unknown_access();
    return (Guess){root - UNKNOWN_VARIABLE_REACH, 2 * UNKNOWN_VARIABLE_REACH};
  }
  // A root that points into no object is most often one-based, so the next object is the likely one.
  Object likely = object_owns(around, root) ? around : find_object(root + DISPLACEMENT_LIMIT, scope);
  return (Guess){likely.base, object_is_live(likely) ? likely.size : 0};
}

// Bounds within which every access derived from `root` is legal. Others go to __gpubounds_judge.
EXPORTED_INLINE Guess __gpubounds_guess(uint64_t root, const Scope *scope) {
  const Channel *channel = __gpubounds_channel;
  if (__builtin_expect(channel != 0, 1)) {
    const Object *object = table_seek(IN_GLOBAL_MEMORY(IN_GLOBAL_MEMORY(channel)->header.table), root);
    if (__builtin_expect(object && root - object->base < object->size && object_is_live(*object), 1))
      return (Guess){object->base, object->size};
  }
  return root ? guess_beyond_table(root, scope) : (Guess){0, 0};
}

// In a loop, the next pointer mostly leads into the same object as the last.
EXPORTED_INLINE Guess __gpubounds_guess_again(uint64_t root, const Scope *scope, Guess *last) {
  if (__builtin_expect(root - (*last)[0] >= (*last)[1], 0)) *last = __gpubounds_guess(root, scope);
  return *last;
}
