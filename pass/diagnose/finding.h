// A fault that is certain at compile time, and how it becomes a warning. Inlining and templates make the
// analyses find one fault many times, so findings are merged by their places in the source.
#pragma once

#include "common/fault.h"
#include "common/object.h"
#include "common/range.h"
#include "ir/unit.h"

// A call or an access, and the calls that led to it. Each location lists those that were inlined.
typedef struct Stack {
  LLVMMetadataRef location;
  const struct Stack *caller;
} Stack;

enum { UNKNOWN_SIZE = -1 };

// The object that a pointer is derived from.
typedef struct {
  ObjectKind kind;
  const char *name; // Mangled, or null.
  int64_t size;
  const Stack *allocation, *release;
} Pointee;

// One execution of an access.
typedef struct {
  bool has_thread;
  int64_t thread[3], block[3];
  int64_t iteration; // Of the innermost loop, counted from one. Zero if any would do.
} Witness;

typedef struct {
  FaultKind kind;
  const Stack *stack, *launch;
  const char *function; // The CUDA call; null for an access by device code.
  uint32_t flags;       // Of a Site.
  uint32_t alignment;
  int64_t width;
  Range offset; // From the start of the pointee. For a null or a wild pointer, the address.
  Pointee pointee;
  Witness witness;
} Finding;

// Whether `width` bytes at each of the offsets reach outside an object of `size` bytes.
static inline bool always_leaves(Range offset, int64_t width, int64_t size) {
  return width > 0 && (offset.hi < 0 || (size != UNKNOWN_SIZE && (offset.lo > size - width || width > size)));
}

// A new array of the stack's places, innermost first.
Location *places_of(Unit *unit, const Stack *stack);

// Gives the warning, unless the user has turned it off or `warned` shows that it was given before.
void warn_of(Unit *unit, const Finding *finding, Memo *warned);
