#include "range.h"

// Wide enough for any product of two ends. An unbounded end acts as 2^63, which saturates again.
__extension__ typedef __int128 Wide;

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t greatest(int64_t a, int64_t b) { return a > b ? a : b; }
static Wide wide_hi(Range a) { return (Wide)a.hi + (a.hi == INT64_MAX); }

static int64_t saturate(Wide value) {
  if (value > INT64_MAX) return INT64_MAX;
  return value < INT64_MIN ? INT64_MIN : (int64_t)value;
}

static bool holds_zero(Range a) { return a.lo <= 0 && a.hi >= 0; }
static Range negate(Range a) { return (Range){saturate(-wide_hi(a)), saturate(-(Wide)a.lo)}; }
static Range meet(Range a, Range b) { return (Range){greatest(a.lo, b.lo), least(a.hi, b.hi)}; }

static Range hull(Range a, Range b) {
  if (range_is_empty(a)) return b;
  return range_is_empty(b) ? a : (Range){least(a.lo, b.lo), greatest(a.hi, b.hi)};
}

static Range add(Range a, Range b) {
  return (Range){a.lo == INT64_MIN || b.lo == INT64_MIN ? INT64_MIN : saturate((Wide)a.lo + b.lo),
                 a.hi == INT64_MAX || b.hi == INT64_MAX ? INT64_MAX : saturate((Wide)a.hi + b.hi)};
}

static Range multiply(Range a, Range b) {
  if (a.lo >= 0 && b.lo >= 0) return (Range){saturate((Wide)a.lo * b.lo), saturate((Wide)a.hi * b.hi)};
  Range result = RANGE_EMPTY;
  for (int corner = 0; corner < 4; ++corner)
    result =
        hull(result, range_of(saturate((corner & 1 ? wide_hi(a) : a.lo) * (corner & 2 ? wide_hi(b) : b.lo))));
  return result;
}

typedef enum { ROUND_DOWN, ROUND_UP, ROUND_TO_ZERO } Rounding;

static int64_t quotient(int64_t value, int64_t divisor, Rounding rounding) {
  if (value >= 0 && rounding != ROUND_UP && !(divisor & (divisor - 1)))
    return value >> __builtin_ctzll(divisor);
  int64_t rest = value % divisor;
  return value / divisor - (rounding == ROUND_DOWN && rest < 0) + (rounding == ROUND_UP && rest > 0);
}

static Range divide(Range a, Range b, Rounding lower, Rounding upper) {
  if (holds_zero(b)) return RANGE_ALL;
  if (b.hi < 0) a = negate(a), b = negate(b);
  Range result = RANGE_ALL;
  if (a.lo != INT64_MIN)
    result.lo = a.lo >= 0 && b.hi == INT64_MAX ? 0 : quotient(a.lo, a.lo >= 0 ? b.hi : b.lo, lower);
  if (a.hi != INT64_MAX)
    result.hi = a.hi < 0 && b.hi == INT64_MAX ? 0 : quotient(a.hi, a.hi < 0 ? b.hi : b.lo, upper);
  return result;
}

static Range remainder_of(Range a, Range b, Rounding rounding) {
  if (holds_zero(b)) return RANGE_ALL;
  if (b.hi < 0) b = negate(b);
  Range whole = divide(a, b, rounding, rounding);
  if (range_is_single(whole) && range_is_single(b) && range_is_bounded(a)) {
    Wide taken = (Wide)whole.lo * b.lo;
    return (Range){(int64_t)(a.lo - taken), (int64_t)(a.hi - taken)};
  }
  Range positive = hull(RANGE_ZERO, add(b, range_of(-1)));
  if (a.lo >= 0) return (Range){0, least(a.hi, positive.hi)};
  if (rounding == ROUND_DOWN) return positive;
  return meet(hull(RANGE_ZERO, a), hull(positive, negate(positive)));
}

static Range bitwise_and(Range a, Range b) {
  if (range_is_single(a) && range_is_single(b)) return range_of(a.lo & b.lo);
  return meet(a.lo >= 0 ? (Range){0, a.hi} : RANGE_ALL, b.lo >= 0 ? (Range){0, b.hi} : RANGE_ALL);
}

static Range bitwise_union(RangeOp op, Range a, Range b) {
  if (range_is_single(a) && range_is_single(b)) return range_of(op == RANGE_OR ? a.lo | b.lo : a.lo ^ b.lo);
  if (a.lo < 0 || b.lo < 0) return RANGE_ALL;
  int64_t all_bits = (int64_t)(UINT64_MAX >> __builtin_clzll((uint64_t)(a.hi | b.hi | 1)));
  return (Range){op == RANGE_OR ? greatest(a.lo, b.lo) : 0, least(all_bits, add(a, b).hi)};
}

static Range shift(Range a, Range b) {
  if (b.lo < 0 || b.hi > 62) return RANGE_ALL;
  return multiply(a, (Range){INT64_C(1) << b.lo, INT64_C(1) << b.hi});
}

static Range except(Range a, Range b) {
  if (!range_is_single(b)) return a;
  return (Range){a.lo + (a.lo == b.lo), a.hi - (a.hi == b.lo)};
}

static inline Range apply(RangeOp op, Range a, Range b) {
  if (op == RANGE_HULL) return hull(a, b);
  if (op == RANGE_WITHIN) return range_contains(b, a) ? RANGE_ZERO : RANGE_ALL;
  if (range_is_empty(a) || range_is_empty(b)) return RANGE_EMPTY;
  switch (op) {
  case RANGE_ADD: return add(a, b);
  case RANGE_SUBTRACT: return add(a, negate(b));
  case RANGE_MULTIPLY: return multiply(a, b);
  case RANGE_DIVIDE: return divide(a, b, ROUND_TO_ZERO, ROUND_TO_ZERO);
  case RANGE_REMAINDER: return remainder_of(a, b, ROUND_TO_ZERO);
  case RANGE_FLOOR: return b.lo > 0 ? divide(a, b, ROUND_DOWN, ROUND_DOWN) : RANGE_ALL;
  case RANGE_MODULO: return b.lo > 0 ? remainder_of(a, b, ROUND_DOWN) : RANGE_ALL;
  case RANGE_MIN: return (Range){least(a.lo, b.lo), least(a.hi, b.hi)};
  case RANGE_MAX: return (Range){greatest(a.lo, b.lo), greatest(a.hi, b.hi)};
  case RANGE_AND: return bitwise_and(a, b);
  case RANGE_OR:
  case RANGE_XOR: return bitwise_union(op, a, b);
  case RANGE_SHIFT: return shift(a, b);
  case RANGE_MEET: return meet(a, b);
  case RANGE_EXCEPT: return except(a, b);
  case RANGE_FACTOR: return divide(a, b, ROUND_UP, ROUND_DOWN);
  default: return a;
  }
}

Range range_apply(RangeOp op, Range a, Range b) { return apply(op, a, b); }

void range_run(const RangeStep *steps, uint32_t count, Range *slots, uint32_t first) {
  for (uint32_t i = 0; i < count; ++i)
    slots[first + i] = apply(steps[i].op, slots[steps[i].a], slots[steps[i].b]);
}
