// The interval domain, with a base object for pointers, and its transfer functions for what semantics.h
// decodes. Both the host's code and the device's are interpreted in it. A result holds every value that the
// instruction can give for operands in their intervals, and wraps as the machine does.
#pragma once

#include "symbolic/semantics.h"

// The address of `base` plus a number in `range`. Numbers are read with a sign, but for those of one bit.
typedef struct {
  const void *base; // Null in a plain number.
  Range range;
} AbstractValue;

static inline AbstractValue abstract_number(int64_t value) { return (AbstractValue){NULL, range_of(value)}; }
static inline AbstractValue abstract_address(const void *base) { return (AbstractValue){base, RANGE_ZERO}; }
static inline bool is_single_number(AbstractValue a) { return !a.base && range_is_single(a.range); }
static inline bool may_be(AbstractValue a, int64_t value) {
  return a.base || range_contains(a.range, range_of(value));
}
static inline bool abstract_equals(AbstractValue a, AbstractValue b) {
  return a.base == b.base && a.range.lo == b.range.lo && a.range.hi == b.range.hi;
}

// Anything that the type can hold.
AbstractValue abstract_top(Type type);
// The mathematical result `range`, as a machine integer of `type` holds it.
Range wrapped(Range range, Type type);
// Holds both. An empty range is bottom, and holds nothing.
AbstractValue abstract_join(AbstractValue a, AbstractValue b, Type type);

typedef struct Evaluator Evaluator;
struct Evaluator {
  LLVMTargetDataRef layout;
  AbstractValue (*value_of)(Evaluator *evaluator, Value value);
  // Whether the base is known not to be null. Allocations are taken to succeed.
  bool (*is_object)(Evaluator *evaluator, const void *base);
};

// The transfer function of `value`, given what it decodes to. Top unless the operands decide the result.
AbstractValue transfer(Evaluator *evaluator, Value value, Meaning meaning);

// Whether the terminator can go to its successor number `index`.
bool may_take(Evaluator *evaluator, Value terminator, unsigned index);
