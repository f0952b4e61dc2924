// The abstract memory of the host at one point of its code: cells that hold a constant, or a pointer into a
// known object. A write to an exact place is a strong update, and any other erases what it could touch. It
// rests on escape analysis: an unknown pointer can only lead to objects that have escaped, so whoever loses
// track of an address calls `escape`.
#pragma once

#include "diagnose/finding.h"
#include "diagnose/intervals.h"

typedef struct Cell *Memory; // A sorted array. Null knows nothing.

typedef enum {
  HOST_LOCAL, // Also a struct that is passed around as one value.
  HOST_GLOBAL,
  HOST_CONSTANT, // Also a function.
  HOST_HEAP,
  HOST_BLOCK, // From a CUDA allocator. Its contents are never known.
} HostObjectKind;

// The base of a known pointer.
typedef struct {
  HostObjectKind kind;
  unsigned id;
  Value origin;
  int64_t size;
  const Stack *allocation;
  Memory initial; // Of a global or a constant.
  bool has_escaped;
} HostObject;

typedef struct Cell {
  HostObject *object;
  int64_t offset, size;
  AbstractValue value;
} Cell;

// Owns the objects. A zeroed one is empty.
typedef struct {
  HostObject **all, **escaped; // Each in the order of time.
  bool has_callbacks;          // A library has been given code of the program, which it may run at any call.
} HostObjects;

HostObject *new_object(HostObjects *objects, HostObjectKind kind, Value origin, int64_t size);
void objects_destroy(HostObjects *objects);
static inline HostObject *object_of(AbstractValue pointer) { return (HostObject *)pointer.base; }
static inline AbstractValue moved(AbstractValue pointer, int64_t distance) {
  return (AbstractValue){pointer.base, range_apply(RANGE_ADD, pointer.range, range_of(distance))};
}

void escape(HostObjects *objects, AbstractValue value);

// A number of `size` bytes, or a pointer. RANGE_ALL if it is not known.
AbstractValue read_memory(HostObjects *objects, Memory memory, AbstractValue pointer, int64_t size);
void write_memory(HostObjects *objects, Memory *memory, AbstractValue pointer, int64_t size,
                  AbstractValue value);
// `size` may be UNKNOWN_SIZE in these two.
void copy_memory(HostObjects *objects, Memory *memory, AbstractValue to, AbstractValue from, int64_t size);
void clobber(HostObjects *objects, Memory *memory, AbstractValue pointer, int64_t size);
// A new array of the cells within `size` bytes from `pointer`.
Memory cells_within(Memory memory, AbstractValue pointer, int64_t size);

// Forgets what code that is not followed can change.
void forget_escaped(HostObjects *objects, Memory *memory, bool with_globals);
// Forgets the locals that are no older than `first_id`, but for `kept`.
void forget_locals(Memory *memory, unsigned first_id, const HostObject *kept);

void mark_released(Memory *memory, HostObject *block, const Stack *release);
// Where the block was freed, if that is so on every path.
const Stack *release_of(Memory memory, HostObject *block);

Memory duplicate_memory(Memory memory);
// Keeps what `other` holds too. Returns whether that is less than before.
bool join_memory(HostObjects *objects, Memory *memory, Memory other);
