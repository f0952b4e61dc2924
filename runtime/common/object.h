// Objects in memory, and the rule for which of them a pointer may reach. Host and device both apply it.
#pragma once

#include "fault.h"

#include <stdbool.h>
#include <stdint.h>

enum {
  NULL_PAGE_SIZE = 4096,
  // How far before its block a pointer may arrive whatever lies there, and so the least padding.
  DISPLACEMENT_LIMIT = 256,
};

typedef enum { SPACE_GLOBAL, SPACE_SHARED, SPACE_LOCAL, SPACE_CONSTANT } Space;

typedef enum {
  OBJECT_BLOCK,
  OBJECT_HEAP_BLOCK,
  OBJECT_VARIABLE,
  OBJECT_MEMBER,
  OBJECT_DYNAMIC_SHARED,
  OBJECT_PARAMETER,
  // Every access to the kinds from here on is a fault.
  OBJECT_FREED_BLOCK,
  OBJECT_FREED_HEAP_BLOCK,
  OBJECT_FREED_ARRAY,    // Behind a texture or a surface. Its handle stands for its address.
  OBJECT_RELEASED_BLOCK, // Freed, and with no memory behind it any more.
  OBJECT_PEER_BLOCK,     // On another GPU, without peer access.
  OBJECT_OUT_OF_SCOPE,
  OBJECT_NULL,
  OBJECT_WILD,
  OBJECT_UNKNOWN, // Not found, so nothing is known of the address.
  // No objects, but notes in the table on the pointer `base`. Their `size` is an address in some block.
  // Kernels compute pointers too, which may have the same value by chance. So a note binds only those that
  // can have come from the host.
  OBJECT_HINT,          // The pointer was probably derived from that block, but may reach any.
  OBJECT_ANCHOR,        // It was. As an argument, it may reach no other.
  OBJECT_STORED_ANCHOR, // Nor may it where it is read from memory.
} ObjectKind;

typedef struct {
  _Alignas(16) uint64_t base;
  uint64_t size;
  uint64_t limit; // The end of the padding that follows the object.
  uint8_t kind;
  uint8_t space;
  // Until this timeline has reached the fence, running kernels may rightly use what was here before: the same
  // object, still live, or with IS_RESHAPED any other.
  uint16_t timeline;
  uint32_t fence;
} Object;

enum { IS_RESHAPED = 1 << 15 }; // A bit in `timeline`.

static inline Object block_object(uint64_t base, uint64_t size, uint64_t padding) {
  return (Object){.base = base, .size = size, .limit = base + size + padding, .kind = OBJECT_BLOCK};
}

#define NO_OBJECT ((Object){.kind = OBJECT_UNKNOWN})

// What a check compares against. `origin` is either the pointer that the access was derived from, and then
// base and size are only a guess that spares a lookup, or a tag that says they are the last word.
typedef struct {
  uint64_t base;
  uint64_t size;
  uint64_t origin;
} Bounds;

#define ORIGIN_TAG UINT64_C(0x9b0bd50000000000)

static inline uint64_t origin_tag(ObjectKind kind, Space space) { return ORIGIN_TAG | space << 8 | kind; }
static inline bool origin_is_tag(uint64_t origin) { return origin >> 16 == ORIGIN_TAG >> 16; }

static inline ObjectKind tagged_kind(uint64_t tag) { return (ObjectKind)(tag & 0xff); }
static inline Space tagged_space(uint64_t tag) { return (Space)(tag >> 8 & 0xff); }

// What it is to access an object of this kind in a way that is not allowed.
static inline FaultKind fault_in(ObjectKind kind, bool is_aligned) {
  if (kind < OBJECT_FREED_BLOCK || kind >= OBJECT_UNKNOWN)
    return is_aligned ? FAULT_OUT_OF_BOUNDS : FAULT_MISALIGNED;
  if (kind <= OBJECT_RELEASED_BLOCK) return FAULT_USE_AFTER_FREE;
  if (kind == OBJECT_OUT_OF_SCOPE) return FAULT_USE_AFTER_SCOPE;
  return kind == OBJECT_NULL ? FAULT_NULL_POINTER : FAULT_WILD_POINTER;
}

static inline bool object_is_known(Object object) { return object.kind != OBJECT_UNKNOWN; }
static inline bool object_is_live(Object object) { return object.kind < OBJECT_FREED_BLOCK; }
static inline bool object_is_padded(Object object) { return object.limit > object.base + object.size; }

static inline bool object_is_block(Object object) {
  return object.kind <= OBJECT_HEAP_BLOCK || (!object_is_live(object) && object.kind <= OBJECT_PEER_BLOCK);
}

static inline bool object_holds(Object object, uint64_t address, uint64_t width) {
  return width <= object.size && address - object.base <= object.size - width;
}

// Whether `root`, found within the limit of `around`, points into it or at its end.
static inline bool object_owns(Object around, uint64_t root) {
  return object_is_known(around) && root - around.base <= around.size;
}

// Whether accesses derived from `root`, which lies within the limit of `around`, may touch `target`.
static inline bool root_may_reach(uint64_t root, Object around, Object target) {
  if (!object_owns(around, root) || around.kind == OBJECT_WILD) return true;
  if (around.base == target.base && around.size == target.size) return true;
  // Without padding, one object's end is the next one's start, and its last bytes are the next one's `p - 1`.
  if (root == target.base + target.size) return true;
  return !object_is_padded(around) && root != around.base && target.base - root <= DISPLACEMENT_LIMIT;
}

// Whether `root` may be a pointer to `target` that was shifted by its lower bound, and only happens to lie in
// `around`. That is the benefit of the doubt for an access that lies wholly in `target`.
static inline bool root_may_be_displaced(uint64_t root, Object around, Object target) {
  return object_is_block(around) && object_is_block(target) && object_is_live(target) &&
         root != around.base && root - target.base >= target.size;
}
