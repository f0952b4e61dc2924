// Interval arithmetic on mathematical integers. Every result holds all values that its operands allow.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// `lo == INT64_MIN` and `hi == INT64_MAX` mean unbounded; `lo > hi` is empty.
typedef struct {
  int64_t lo, hi;
} Range;

#define RANGE_ALL ((Range){INT64_MIN, INT64_MAX})
#define RANGE_EMPTY ((Range){1, 0})
#define RANGE_ZERO ((Range){0, 0})
#define RANGE_NATURAL ((Range){0, INT64_MAX})
#define RANGE_POSITIVE ((Range){1, INT64_MAX})

typedef enum {
  RANGE_ADD,
  RANGE_SUBTRACT,
  RANGE_MULTIPLY,
  RANGE_DIVIDE,    // Rounds toward zero.
  RANGE_REMAINDER, // Of RANGE_DIVIDE.
  RANGE_FLOOR,     // Division by a positive number that rounds down.
  RANGE_MODULO,    // The remainder of RANGE_FLOOR.
  RANGE_MIN,
  RANGE_MAX,
  RANGE_AND,
  RANGE_OR,
  RANGE_XOR,
  RANGE_SHIFT,  // a * 2^b.
  RANGE_MEET,   // The values in both.
  RANGE_HULL,   // The values in either.
  RANGE_EXCEPT, // The values of a that can differ from b.
  RANGE_FACTOR, // The integers that give a value of a when multiplied by one of b.
  RANGE_WITHIN, // Zero if b holds all of a, else unbounded: added to a result that is valid only then.
  RANGE_GIVEN,  // a, or empty if b is empty.
} RangeOp;

static inline Range range_of(int64_t value) { return (Range){value, value}; }
static inline bool range_is_empty(Range a) { return a.lo > a.hi; }
static inline bool range_is_bounded(Range a) { return a.lo != INT64_MIN && a.hi != INT64_MAX; }
static inline bool range_is_single(Range a) { return a.lo == a.hi && range_is_bounded(a); }

static inline bool range_contains(Range outer, Range inner) {
  return range_is_empty(inner) || (outer.lo <= inner.lo && inner.hi <= outer.hi);
}

Range range_apply(RangeOp op, Range a, Range b);

// One operation of a range program, on the results of two earlier slots.
typedef struct {
  uint32_t op, a, b;
} RangeStep;

// Runs `count` steps, writing their results to `slots[first]` and on.
void range_run(const RangeStep *steps, uint32_t count, Range *slots, uint32_t first);
