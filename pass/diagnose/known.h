// What is known of an integer or a pointer, and how instructions change it. The host's code and the
// device's are both evaluated with this.
#pragma once

#include "common/range.h"
#include "ir/ir.h"

// The address of `base` plus a number in `range`. Numbers are read with a sign, but for those of one bit.
typedef struct {
  const void *base; // Null in a plain number.
  Range range;
} Known;

static inline Known known_number(int64_t value) { return (Known){NULL, range_of(value)}; }
static inline Known known_address(const void *base) { return (Known){base, RANGE_ZERO}; }
static inline bool is_single_number(Known a) { return !a.base && range_is_single(a.range); }
static inline bool may_be(Known a, int64_t value) {
  return a.base || range_contains(a.range, range_of(value));
}
static inline bool known_equals(Known a, Known b) {
  return a.base == b.base && a.range.lo == b.range.lo && a.range.hi == b.range.hi;
}

// Anything that the type can hold.
Known unknown(Type type);
// The mathematical result `range`, as a machine integer of `type` holds it.
Range wrapped(Range range, Type type);
// One of the two. An empty range stands for none.
Known known_either(Known a, Known b, Type type);

typedef struct Evaluator Evaluator;
struct Evaluator {
  LLVMTargetDataRef layout;
  Known (*value_of)(Evaluator *evaluator, Value value);
  // Whether the base is known not to be null. Allocations are taken to succeed.
  bool (*is_object)(Evaluator *evaluator, const void *base);
};

// The result of a constant or of an instruction that depends on its operands alone; else unknown.
Known compute(Evaluator *evaluator, Value value);

// Whether the terminator can go to its successor number `index`.
bool may_take(Evaluator *evaluator, Value terminator, unsigned index);
