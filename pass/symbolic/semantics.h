// Decodes an integer or pointer instruction into an operation on mathematical integers. This is the one place
// that knows what the IR means; the polynomials and the intervals are two abstract domains that interpret it.
// The operation's result equals the instruction's modulo 2^bits, wherever that is not poison. What is not
// listed is opaque, and so can be any value of its type.
#pragma once

#include "common/range.h"
#include "ir/ir.h"

enum { WARP_SIZE = 32, MUL24_BITS = 24 };

// Which integer an operand's bits stand for.
typedef enum {
  READ_MODULAR, // Any that is congruent to them modulo 2^bits.
  READ_BITWISE, // The same, for an operation that is only bounded on numbers that are not negative.
  READ_SIGNED,
  READ_UNSIGNED,
  READ_NEGATED,     // Minus the signed one.
  READ_POWER,       // Two to their power. An exponent of the width or more gives any integer.
  READ_MASK,        // That power less one.
  READ_SIGNED_24,   // The low 24 bits.
  READ_UNSIGNED_24, // Likewise.
  READ_OPAQUE,      // Any value of the type.
} Reading;

typedef struct {
  Value value;
  Reading reading;
} Operand;

typedef enum {
  MEANS_OPAQUE,
  MEANS_CONSTANT,   // `number`
  MEANS_COPY,       // `a`
  MEANS_OPERATION,  // `a op b`
  MEANS_COMPARISON, // See decode_comparison.
  MEANS_SELECT,
  MEANS_GEP,    // The first operand plus the gep_terms, each index read by gep_index.
  MEANS_EXTENT, // The size of the grid or the block that is in the launch slot `number`.
  MEANS_INDEX,  // The index of the block or the thread, below that size.
  MEANS_LANE,
} MeaningKind;

typedef struct {
  MeaningKind kind;
  RangeOp op;
  Operand a, b;
  int64_t number;
} Meaning;

Meaning decode(Value value);
static inline bool is_operation(Meaning meaning, RangeOp op) {
  return meaning.kind == MEANS_OPERATION && meaning.op == op;
}
Operand gep_index(Value index);

// `left == right` or `left < right`, or with `is_negated` the opposite.
typedef struct {
  enum { COMPARES_OPAQUE, COMPARES_EQUAL, COMPARES_SIGNED, COMPARES_UNSIGNED } kind;
  Value left, right;
  bool is_negated;
} Comparison;

// Opaque for any value but a comparison of integers or generic addresses.
Comparison decode_comparison(Value value);
static inline bool is_ordering(Comparison comparison) { return comparison.kind >= COMPARES_SIGNED; }

// `x & mask` is `x` modulo the first, or `x` rounded down to a multiple of the second. Zero if it is not.
static inline int64_t modulus_of_mask(int64_t mask) {
  return mask < INT64_MAX && is_power_of_two(mask + 1) ? mask + 1 : 0;
}
static inline int64_t granule_of_mask(int64_t mask) { return modulus_of_mask(~mask); }

unsigned type_bits(Type type);
static inline unsigned bits_of(Value value) { return type_bits(LLVMTypeOf(value)); }

// Finite even for 64 bits, where the last value stands for "unbounded".
Range signed_limits(unsigned bits);
Range unsigned_limits(unsigned bits);
// Both domains hold a number with its sign, but for one of a single bit.
Range type_limits(Type type);
Range opaque_limits(Value value);
