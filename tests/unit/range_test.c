#include "common/subscript.h"
#include "unit.h"

__extension__ typedef __int128 Wide;

static int64_t any_end(void) {
  static const int64_t edges[] = {
      0, 0, 0, 0, INT32_MAX, INT32_MIN, INT64_C(1) << 32, INT64_C(1) << 62, INT64_MAX - 9, INT64_MIN + 9};
  return edges[any_between(0, 9)] + any_between(-9, 9);
}

static Range any_range(void) {
  int64_t a = any_end();
  int64_t b = any_between(0, 3) ? any_end() : a;
  return a < b ? (Range){a, b} : (Range){b, a};
}

// An unbounded end also stands for what lies beyond 64 bits.
static Wide any_member(Range range) {
  Wide span = (Wide)range.hi - range.lo;
  Wide inward = any_between(0, 3) % (span + 1);
  if (any_between(0, 1)) return range.hi == INT64_MAX ? (Wide)range.hi + inward : range.hi - inward;
  return range.lo == INT64_MIN ? (Wide)range.lo - inward : range.lo + inward;
}

static Wide floor_of(Wide a, Wide b) { return a / b - (a % b < 0); }

// Returns false where the operation has no result.
static bool compute(RangeOp op, Wide a, Wide b, Wide *result) {
  switch (op) {
  case RANGE_ADD: return *result = a + b, true;
  case RANGE_SUBTRACT: return *result = a - b, true;
  case RANGE_MULTIPLY: return *result = a * b, true;
  case RANGE_DIVIDE: return b && (*result = a / b, true);
  case RANGE_REMAINDER: return b && (*result = a % b, true);
  case RANGE_FLOOR: return b > 0 && (*result = floor_of(a, b), true);
  case RANGE_MODULO: return b > 0 && (*result = a - b * floor_of(a, b), true);
  case RANGE_MIN: return *result = a < b ? a : b, true;
  case RANGE_MAX: return *result = a > b ? a : b, true;
  case RANGE_AND: return *result = a & b, true;
  case RANGE_OR: return *result = a | b, true;
  case RANGE_XOR: return *result = a ^ b, true;
  case RANGE_SHIFT: return b >= 0 && b < 63 && (*result = a * ((Wide)1 << b), true);
  case RANGE_MEET: return *result = a, a == b;
  case RANGE_EXCEPT: return *result = a, a != b;
  case RANGE_FACTOR: return b && (*result = a / b, a % b == 0);
  default: return *result = a, true;
  }
}

TEST(results_hold_every_value) {
  srandom(1);
  for (int round = 0; round < 300000; ++round) {
    RangeOp op = (RangeOp)any_between(0, RANGE_FACTOR);
    Range a = any_range();
    Range b = any_range();
    Range range = range_apply(op, a, b);
    Wide value = 0;
    if (!compute(op, any_member(a), any_member(b), &value)) continue;
    if ((range.lo != INT64_MIN && value < range.lo) || (range.hi != INT64_MAX && value > range.hi))
      fail_msg("operation %d on [%ld, %ld] and [%ld, %ld] gave [%ld, %ld]", op, a.lo, a.hi, b.lo, b.hi,
               range.lo, range.hi);
  }
}

TEST(single_values_are_exact) {
  srandom(2);
  for (int round = 0; round < 20000; ++round) {
    RangeOp op = (RangeOp)any_between(0, RANGE_SHIFT);
    int64_t a = any_between(-50, 50);
    int64_t b = any_between(-9, 20);
    Wide value = 0;
    if (!compute(op, a, b, &value)) continue;
    Range range = range_apply(op, range_of(a), range_of(b));
    assert_true(range.lo == value && range.hi == value);
  }
}

TEST(a_subscript_holds_just_the_legal_indices) {
  srandom(3);
  for (int round = 0; round < 20000; ++round) {
    PlanSubscript subscript = {.offset = any_between(-9, 9),
                               .stride = any_between(1, 12),
                               .width = any_between(1, 8),
                               .index = any_between(0, 1)};
    int64_t start = any_between(-40, 40);
    int64_t size = any_between(0, 60);
    IndexRange range = indices_inside(subscript, start, size);
    uint32_t index = any_between(-60, 120);
    int64_t at = subscript.offset +
                 (subscript.index == INDEX_SIGNED_32 ? (int32_t)index : (int64_t)index) * subscript.stride;
    assert_int_equal((uint32_t)(index - range.first) < range.count,
                     at >= start && at + subscript.width <= start + size);
  }
}

int run_range_tests(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(results_hold_every_value),
                                     cmocka_unit_test(single_values_are_exact),
                                     cmocka_unit_test(a_subscript_holds_just_the_legal_indices)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
