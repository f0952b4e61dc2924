#include "ranges.h"

#include "congruences.h"
#include "powers_of_two.h"
#include "recurrences.h"
#include "translation.h"
#include "trip_counts.h"

#include <string.h>

// How many rewrites that do not shorten the polynomial one search may make, and how many facts it tries.
enum {
  REWRITE_LIMIT = 2,
  CANDIDATE_LIMIT = 4,
  SPLIT_LIMIT = 2,
  CASE_NESTING_LIMIT = 3,
  RECURSION_LIMIT = 600,
  SPACING_BITS = 16
};

static Node bound_with(Analysis *analysis, Poly value, const Guard *guard, int rewrites);

bool is_quotient(const Symbol *symbol) {
  return symbol->kind == SYMBOL_OPERATION && (symbol->op == RANGE_DIVIDE || symbol->op == RANGE_FLOOR);
}

Poly remainder_of(Analysis *analysis, const Symbol *quotient) {
  assert(is_quotient(quotient));
  return operation(analysis, quotient->op == RANGE_DIVIDE ? RANGE_REMAINDER : RANGE_MODULO,
                   quotient->operands[0], quotient->operands[1], quotient->operand_limits);
}

static bool is_two_way(const Symbol *symbol) {
  return symbol->kind == SYMBOL_SELECT ||
         (symbol->kind == SYMBOL_OPERATION && (symbol->op == RANGE_MIN || symbol->op == RANGE_MAX));
}

// What holds where a two-way symbol equals its operand `side`.
static const Guard *assume_side(Analysis *analysis, const Guard *guard, const Symbol *symbol, int side) {
  if (symbol->kind == SYMBOL_SELECT) return assume_condition(analysis, guard, symbol->value, side == 0);
  int lesser = symbol->op == RANGE_MIN ? side : 1 - side;
  Poly gap = difference(analysis, symbol->operands[1 - lesser], symbol->operands[lesser]);
  MemoKey key = KEY(guard, symbol, side + 1);
  if (!memo_has(&analysis->guards, key))
    memo_set(&analysis->guards, key,
             assume_relation(analysis, guard, (Relation){RELATION_NOT_NEGATIVE, gap}));
  return memo_get(&analysis->guards, key);
}

static Node bound_by_cases(Analysis *analysis, Poly value, const Symbol *symbol, const Guard *guard,
                           int rewrites) {
  assert(is_two_way(symbol));
  Poly itself = poly_of_symbol(&analysis->algebra, symbol);
  Poly factor = value == itself ? number(analysis, 1) : poly_coefficient(&analysis->algebra, value, symbol);
  Node range = constant(analysis, RANGE_EMPTY);
  analysis->open_cases += value != itself;
  for (int side = 0; side < 2; ++side) {
    const Guard *inner = assume_side(analysis, guard, symbol, side);
    Poly replaced =
        sum(analysis, value, product(analysis, factor, difference(analysis, symbol->operands[side], itself)));
    range = apply(analysis, RANGE_HULL, range,
                  where_reached(analysis, bound_with(analysis, replaced, inner, rewrites), inner));
  }
  analysis->open_cases -= value != itself;
  return range;
}

static Node bound_phi(Analysis *analysis, const Symbol *symbol) {
  Node range = constant(analysis, RANGE_EMPTY);
  for (unsigned i = 0; i < LLVMCountIncoming(symbol->value); ++i) {
    const Guard *edge =
        guard_of_edge(analysis, LLVMGetIncomingBlock(symbol->value, i), block_of(symbol->value));
    Poly incoming =
        difference(analysis, poly_of(analysis, LLVMGetIncomingValue(symbol->value, i)), symbol->operands[0]);
    range =
        apply(analysis, RANGE_HULL, range, where_reached(analysis, bound(analysis, incoming, edge), edge));
  }
  return range;
}

// What the first lane gives to its whole warp, as CUTLASS does with the warp's number.
static bool is_broadcast(Value call) {
  int64_t mask = 0;
  return !strcmp(callee_name(call), "llvm.nvvm.shfl.sync.idx.i32") &&
         constant_value(operand(call, 0), &mask) && mask == -1 && LLVMIsNull(operand(call, 2));
}

static Node bound_choices(Analysis *analysis, const Symbol *symbol) {
  Node range = constant(analysis, RANGE_EMPTY);
  Value *choices = choices_of(symbol->value);
  FOR_EACH(choice, choices)
    range =
        apply(analysis, RANGE_HULL, range,
              bound(analysis, difference(analysis, poly_of(analysis, *choice), symbol->operands[0]), NULL));
  arrfree(choices);
  return range;
}

// A phi equals one of its incoming values, which bounds `at = (at + 1) & mask`.
static Node bound_opaque(Analysis *analysis, const Symbol *symbol) {
  Value phi = symbol->value;
  if (symbol->fills_limits) return constant(analysis, symbol->limits);
  if (symbol->operands[0]) return bound_choices(analysis, symbol);
  if (phi && is_broadcast(phi)) return bound(analysis, signed_poly_of(analysis, operand(phi, 1)), NULL);
  if (!phi || !LLVMIsAPHINode(phi) || !is_integer(phi) || bits_of(phi) == 1 || bits_of(phi) > 64)
    return node_unpredictable(&analysis->program, constant(analysis, symbol->limits));
  Node range = constant(analysis, RANGE_EMPTY);
  for (unsigned i = 0; i < LLVMCountIncoming(phi); ++i)
    range = apply(analysis, RANGE_HULL, range,
                  bound(analysis, signed_poly_of(analysis, LLVMGetIncomingValue(phi, i)), NULL));
  return node_is_predictable(&analysis->program, range)
             ? range
             : node_unpredictable(&analysis->program, constant(analysis, symbol->limits));
}

// `8 * i % 256` is at most 248. Returns a power of two that divides a remainder.
static int64_t spacing_of(Analysis *analysis, const Symbol *symbol) {
  int64_t bits = 0;
  if ((symbol->op != RANGE_MODULO && symbol->op != RANGE_REMAINDER) ||
      !poly_is_constant(symbol->operands[1], &bits) || bits <= 0)
    return 1;
  FOR_TERMS(term, without_wraps(analysis, symbol->operands[0])) bits |= term->coefficient;
  int64_t spacing = INT64_C(1) << __builtin_ctzll(bits | 1 << SPACING_BITS);
  if (spacing == 1) return 1;
  Node rest = misalignment_of(analysis, symbol->operands[0], spacing).node;
  return range_contains(RANGE_ZERO, range_in_any_launch(&analysis->program, rest)) ? spacing : 1;
}

static bool takes_top_bits(const Symbol *symbol) {
  enum { LEAST_DIVISOR = 1 << 20, TABLE_LIMIT = 1 << 12 };
  int64_t divisor = 0;
  return symbol->op == RANGE_FLOOR && poly_is_constant(symbol->operands[1], &divisor) &&
         is_power_of_two(divisor) && divisor >= LEAST_DIVISOR &&
         range_contains((Range){0, TABLE_LIMIT - 1}, symbol->limits);
}

static Node bound_operation(Analysis *analysis, const Symbol *symbol, const Guard *guard) {
  Node limits = constant(analysis, symbol->operand_limits);
  Node a = apply(analysis, RANGE_MEET, bound(analysis, symbol->operands[0], guard), limits);
  Node b = apply(analysis, RANGE_MEET, bound(analysis, symbol->operands[1], guard), limits);
  Node spacing = constant(analysis, range_of(spacing_of(analysis, symbol)));
  Node range = apply(analysis, RANGE_MULTIPLY,
                     apply(analysis, RANGE_FACTOR, apply(analysis, symbol->op, a, b), spacing), spacing);
  // The top bits of a loaded value fill their range, as masked ones do.
  if (!node_is_predictable(&analysis->program, range) && takes_top_bits(symbol))
    return constant(analysis, symbol->limits);
  // A loaded value that is merely widened: its type says little about the table that it indexes.
  const Symbol *lone = poly_symbol(symbol->operands[0]);
  bool is_widened = symbol->op == RANGE_MODULO && lone && lone->kind == SYMBOL_OPAQUE &&
                    !node_is_predictable(&analysis->program, a) && symbol->limits.hi > lone->limits.hi;
  return !symbol->is_uniform && is_widened ? node_unpredictable(&analysis->program, range) : range;
}

static Node bound_by_definition(Analysis *analysis, const Symbol *symbol, const Guard *guard) {
  switch (symbol->kind) {
  case SYMBOL_LEAF: return symbol->node;
  case SYMBOL_OPAQUE: return bound_opaque(analysis, symbol);
  case SYMBOL_WRAP:
    return require(analysis, bound(analysis, symbol->operands[0], guard), symbol->operand_limits);
  case SYMBOL_OPERATION: return bound_operation(analysis, symbol, guard);
  case SYMBOL_SELECT:
    return bound_by_cases(analysis, poly_of_symbol(&analysis->algebra, symbol), symbol, guard, REWRITE_LIMIT);
  case SYMBOL_PHI: return bound_phi(analysis, symbol);
  default: return range_at_header(analysis, symbol);
  }
}

static bool depends_on_guard(const Symbol *symbol) {
  return !symbol->is_uniform &&
         (symbol->kind == SYMBOL_WRAP || symbol->kind == SYMBOL_OPERATION || symbol->kind == SYMBOL_SELECT);
}

static Node bound_symbol(Analysis *analysis, const Symbol *symbol, const Guard *guard) {
  const Guard *fact = guard;
  while (within_horizon(fact, guard) && poly_symbol(fact->quantity) != symbol) fact = fact->outer;
  if (!within_horizon(fact, guard)) fact = NULL;
  if (fact && (!depends_on_guard(symbol) || fact == guard)) return fact->range;

  if (!depends_on_guard(symbol) || (analysis->budget < 0 && !memo_has(&analysis->ranges, KEY(symbol, guard))))
    guard = NULL;
  MemoKey key = KEY(symbol, guard);
  if (!memo_has(&analysis->ranges, key)) {
    // This is also the answer to a recursive question.
    memo_set_number(&analysis->ranges, key,
                    node_unpredictable(&analysis->program, constant(analysis, symbol->limits)));
    if (++analysis->depth < RECURSION_LIMIT) {
      Node range = bound_by_definition(analysis, symbol, guard);
      memo_set_number(&analysis->ranges, key,
                      apply(analysis, RANGE_MEET, range, constant(analysis, symbol->limits)));
    }
    --analysis->depth;
  }
  Node range = memo_number(&analysis->ranges, key);
  return fact ? apply(analysis, RANGE_MEET, range, fact->range) : range;
}

static Node bound_scale(Analysis *analysis, Poly term) {
  Node range = constant(analysis, range_of(term->coefficient));
  for (const Product *factor = term->scale; factor; factor = factor->rest)
    range = apply(analysis, RANGE_MULTIPLY, range, bound_symbol(analysis, factor->symbol, NULL));
  return range;
}

// Plain interval arithmetic, with each variable taken once.
static Node bound_term_by_term(Analysis *analysis, Poly value, const Guard *guard) {
  Node total = constant(analysis, RANGE_ZERO);
  Node factor = total;
  FOR_TERMS(term, value) {
    factor = apply(analysis, RANGE_ADD, factor, bound_scale(analysis, term));
    if (term->rest && term->rest->variable == term->variable) continue;
    if (term->variable)
      factor = apply(analysis, RANGE_MULTIPLY, factor, bound_symbol(analysis, term->variable, guard));
    total = apply(analysis, RANGE_ADD, total, factor);
    factor = constant(analysis, RANGE_ZERO);
  }
  return total;
}

// `value = multiple * quantity + rest`
typedef struct {
  Poly multiple, rest;
} Split;

// Finds the ways that leave the fewest variables. `tid + s` under `tid < s` needs both of its two.
static int split_off(Analysis *analysis, Poly value, Poly quantity, Split splits[SPLIT_LIMIT]) {
  int count = 0;
  FOR_TERMS(term, quantity) {
    Poly multiple =
        poly_divide(&analysis->algebra, poly_coefficient(&analysis->algebra, value, term->variable), term);
    Poly rest = multiple ? difference(analysis, value, product(analysis, multiple, quantity)) : NULL;
    if (!multiple || poly_has_variable(rest, term->variable) || (count && rest == splits[0].rest)) continue;
    if (count && poly_variable_count(rest) < poly_variable_count(splits[0].rest)) count = 0;
    if (!count || (count < SPLIT_LIMIT && poly_variable_count(rest) == poly_variable_count(splits[0].rest)))
      splits[count++] = (Split){multiple, rest};
  }
  return count;
}

static bool is_superseded(const Guard *fact, const Guard *guard) {
  while (guard != fact && guard->quantity != fact->quantity) guard = guard->outer;
  return guard != fact;
}

// Takes out a sum that a fact bounds. Facts about other variables are left to the search of the rest.
static Node bound_by_facts(Analysis *analysis, Poly value, const Guard *guard, int rewrites, bool *is_exact) {
  Node range = constant(analysis, RANGE_ALL);
  Poly first = NULL;
  int candidates = 0;
  for (const Guard *fact = guard; within_horizon(fact, guard) && candidates < CANDIDATE_LIMIT;
       fact = fact->outer) {
    if (poly_variable_count(fact->quantity) < 2 || !poly_shares_variable(value, fact->quantity)) continue;
    if ((first && !poly_shares_variable(first, fact->quantity)) || is_superseded(fact, guard)) continue;
    Split splits[SPLIT_LIMIT] = {0};
    int count = split_off(analysis, value, fact->quantity, splits);
    if (!count) continue;
    Split split = splits[0];
    bool is_shorter = poly_variable_count(split.rest) < poly_variable_count(value);
    if (!is_shorter &&
        (rewrites < REWRITE_LIMIT || poly_variable_count(split.rest) > poly_variable_count(value) + 1))
      continue;
    for (int i = 0; i < count; ++i) {
      Node taken = apply(analysis, RANGE_MULTIPLY, bound_term_by_term(analysis, splits[i].multiple, guard),
                         fact->range);
      Node rest = bound_with(analysis, splits[i].rest, guard, rewrites - !is_shorter);
      range = apply(analysis, RANGE_MEET, range, apply(analysis, RANGE_ADD, taken, rest));
    }
    // Later facts about its single variables are not in the fact's range, so the plain sum may still be
    // tighter.
    bool is_current = !poly_shares_variable(split.rest, fact->quantity);
    for (const Guard *later = guard; later != fact; later = later->outer)
      is_current &= !poly_shares_variable(later->quantity, fact->quantity);
    *is_exact |= is_current;
    if (is_shorter && !first) first = fact->quantity;
    ++candidates;
  }
  return range;
}

// Puts `dividend - remainder` for `divisor * quotient`, where that cancels something.
static Node bound_without_quotient(Analysis *analysis, Poly value, const Symbol *quotient, const Guard *guard,
                                   int rewrites) {
  Poly divisor = quotient->operands[1];
  Poly remainder = remainder_of(analysis, quotient);
  bool cancels = poly_shares_variable(value, remainder) || poly_shares_variable(value, quotient->operands[0]);
  Poly multiple =
      cancels && divisor && poly_is_uniform(divisor)
          ? poly_divide(&analysis->algebra, poly_coefficient(&analysis->algebra, value, quotient), divisor)
          : NULL;
  if (!multiple) return constant(analysis, RANGE_ALL);
  Poly whole = product(analysis, divisor, poly_of_symbol(&analysis->algebra, quotient));
  Poly zero = difference(analysis, difference(analysis, quotient->operands[0], remainder), whole);
  Node range = bound_with(analysis, sum(analysis, value, product(analysis, multiple, zero)), guard, rewrites);
  // The identity says nothing of a division by zero.
  return apply(analysis, RANGE_ADD, range,
               require(analysis, bound(analysis, divisor, guard), RANGE_POSITIVE));
}

static bool may_be_remainder(const Symbol *symbol) {
  return symbol->kind == SYMBOL_OPERATION &&
         (symbol->op == RANGE_AND || symbol->op == RANGE_MODULO || symbol->op == RANGE_REMAINDER);
}

// Puts `divisor * quotient + remainder` for a dividend that stands beside its remainder, as in
// `2 * i - i % n`.
static Node bound_without_dividend(Analysis *analysis, Poly value, const Symbol *symbol, Poly multiple,
                                   Poly divisor, const Guard *guard) {
  Poly dividend = symbol->operands[0];
  bool truncates = symbol->op == RANGE_REMAINDER;
  Poly quotient = operation(analysis, truncates ? RANGE_DIVIDE : RANGE_FLOOR, dividend, divisor, RANGE_ALL);
  Poly remainder =
      operation(analysis, truncates ? RANGE_REMAINDER : RANGE_MODULO, dividend, divisor, RANGE_ALL);
  Poly whole = sum(analysis, product(analysis, divisor, quotient), remainder);
  Poly exchange = product(analysis, poly_coefficient(&analysis->algebra, value, symbol),
                          difference(analysis, remainder, poly_of_symbol(&analysis->algebra, symbol)));
  value = sum(analysis, value, product(analysis, multiple, difference(analysis, whole, dividend)));
  return bound_with(analysis, sum(analysis, value, exchange), guard, 0);
}

// `x & mask` is a remainder if the mask is one less than a power of two. The strides of a sorting network or
// a transform are such powers, and are tried one by one.
static Node bound_by_remainder(Analysis *analysis, Poly value, const Symbol *symbol, const Guard *guard) {
  enum { STRIDE_LIMIT = 1 << 12 };
  Poly divisor = sum(analysis, symbol->operands[1], number(analysis, symbol->op == RANGE_AND));
  bool is_uniform = poly_is_uniform(divisor);
  Node side_condition = is_uniform && symbol->op != RANGE_AND ? constant(analysis, RANGE_ZERO)
                                                              : require_power_of_two(analysis, divisor);
  Split splits[SPLIT_LIMIT] = {0};
  if (!node_is_predictable(&analysis->program, side_condition) ||
      !split_off(analysis, value, poly_varying_part(&analysis->algebra, symbol->operands[0]), splits))
    return constant(analysis, RANGE_ALL);
  side_condition = apply(analysis, RANGE_ADD, side_condition,
                         require(analysis, bound(analysis, divisor, guard),
                                 is_uniform ? RANGE_POSITIVE : (Range){1, STRIDE_LIMIT}));
  Node range = is_uniform
                   ? bound_without_dividend(analysis, value, symbol, splits[0].multiple, divisor, guard)
                   : constant(analysis, RANGE_EMPTY);
  for (int64_t stride = 1; !is_uniform && stride <= STRIDE_LIMIT; stride *= 2) {
    Poly fixed = number(analysis, stride);
    const Guard *inner =
        assume_relation(analysis, guard, (Relation){RELATION_ZERO, difference(analysis, divisor, fixed)});
    Node own = bound_without_dividend(analysis, value, symbol, splits[0].multiple, fixed, inner);
    range = apply(analysis, RANGE_HULL, range, where_reached(analysis, own, inner));
  }
  return apply(analysis, RANGE_HULL, range,
               apply(analysis, RANGE_EXCEPT, side_condition, constant(analysis, RANGE_ZERO)));
}

static Node bound_varying(Analysis *analysis, Poly value, const Guard *guard, int rewrites) {
  assert(term_varies(value) && rewrites >= 0);
  MemoKey key = KEY(value, guard, rewrites + 1);
  if (memo_has(&analysis->ranges, key)) return memo_number(&analysis->ranges, key);
  if (--analysis->budget < 0) return bound_term_by_term(analysis, value, guard);
  bool is_exact = false;
  Node range = bound_by_facts(analysis, value, guard, rewrites, &is_exact);
  if (!is_exact) range = apply(analysis, RANGE_MEET, range, bound_term_by_term(analysis, value, guard));
  FOR_TERMS(term, rewrites ? value : NULL) {
    const Symbol *symbol = term->variable;
    if (is_quotient(symbol))
      range = apply(analysis, RANGE_MEET, range,
                    bound_without_quotient(analysis, value, symbol, guard, rewrites - 1));
    else if (may_be_remainder(symbol) && poly_shares_variable(value, symbol->operands[0]))
      range = apply(analysis, RANGE_MEET, range, bound_by_remainder(analysis, value, symbol, guard));
    else if (is_two_way(symbol) && analysis->open_cases < CASE_NESTING_LIMIT &&
             value != poly_of_symbol(&analysis->algebra, symbol) &&
             (poly_shares_variable(value, symbol->operands[0]) ||
              poly_shares_variable(value, symbol->operands[1])))
      range =
          apply(analysis, RANGE_MEET, range, bound_by_cases(analysis, value, symbol, guard, rewrites - 1));
  }
  memo_set_number(&analysis->ranges, key, range);
  return range;
}

static Node bound_with(Analysis *analysis, Poly value, const Guard *guard, int rewrites) {
  Poly varying = poly_varying_part(&analysis->algebra, value);
  Node rest = bound_term_by_term(analysis, poly_fixed_part(&analysis->algebra, value), guard);
  return varying ? apply(analysis, RANGE_ADD, bound_varying(analysis, varying, guard, rewrites), rest) : rest;
}

Node bound(Analysis *analysis, Poly value, const Guard *guard) {
  return bound_with(analysis, value, guard, REWRITE_LIMIT);
}
