#include "guards.h"

#include "ranges.h"
#include "recurrences.h"
#include "symbols.h"
#include "trip_counts.h"

Node where_reached(Analysis *analysis, Node node, const Guard *guard) {
  return guard ? apply(analysis, RANGE_GIVEN, node, guard->reach) : node;
}

static const Guard *extend(Analysis *analysis, const Guard *outer, Poly quantity, Node range, Node reach) {
  assert(!quantity || term_varies(quantity));
  Guard guard = {outer, quantity, range, where_reached(analysis, reach, outer), outer ? outer->depth + 1 : 0};
  return algebra_keep(&analysis->algebra, &guard, sizeof guard);
}

const Guard *assume_range(Analysis *analysis, const Guard *guard, Poly quantity, Node range) {
  return extend(analysis, guard, quantity, range, guard ? guard->reach : constant(analysis, RANGE_ZERO));
}

bool has_opaque_symbol(Poly quantity) {
  FOR_TERMS(term, quantity)
    if (term->variable->kind == SYMBOL_OPAQUE) return true;
  return false;
}

// The range of `quantity`, given that `factor * quantity + rest` lies in `total`.
static Node solve(Analysis *analysis, const Guard *guard, Poly quantity, Poly factor, Poly rest, Node total) {
  Node multiple = apply(analysis, RANGE_SUBTRACT, total, bound(analysis, rest, guard));
  return apply(analysis, RANGE_MEET, bound(analysis, quantity, guard),
               apply(analysis, RANGE_FACTOR, multiple, bound(analysis, factor, guard)));
}

static const Guard *assume_within(Analysis *analysis, const Guard *guard, Poly value, Node allowed,
                                  bool is_excluded);

// A fact about a sum limits the loop counter in it, one about a quotient limits the dividend, and one about
// a minimum or a maximum limits both operands.
static const Guard *assume_consequences(Analysis *analysis, const Guard *guard) {
  Poly quantity = guard->quantity;
  Node range = guard->range;
  const Symbol *lone = poly_symbol(quantity);
  if (lone && is_quotient(lone) && poly_is_uniform(lone->operands[1])) {
    Node whole = apply(analysis, RANGE_MULTIPLY, range, bound(analysis, lone->operands[1], guard));
    Node dividend = apply(analysis, RANGE_ADD, whole, bound(analysis, remainder_of(analysis, lone), guard));
    return assume_within(analysis, guard, lone->operands[0], dividend, false);
  }
  if (lone && lone->kind == SYMBOL_OPERATION && (lone->op == RANGE_MIN || lone->op == RANGE_MAX)) {
    Node beyond = apply(analysis, lone->op == RANGE_MIN ? RANGE_ADD : RANGE_SUBTRACT, range,
                        constant(analysis, RANGE_NATURAL));
    for (int side = 0; side < 2; ++side)
      if (!poly_is_uniform(lone->operands[side]))
        guard = assume_within(analysis, guard, lone->operands[side], beyond, false);
    return guard;
  }
  FOR_TERMS(term, lone ? NULL : quantity) {
    if (term->variable->kind != SYMBOL_COUNTER) continue;
    Poly counter = poly_of_symbol(&analysis->algebra, term->variable);
    Poly factor = poly_coefficient(&analysis->algebra, quantity, term->variable);
    Poly rest = difference(analysis, quantity, product(analysis, factor, counter));
    return assume_range(analysis, guard, counter, solve(analysis, guard, counter, factor, rest, range));
  }
  return guard;
}

// Adds that `value` lies in `allowed` or, with `is_excluded`, that it is not that one number.
static const Guard *assume_within(Analysis *analysis, const Guard *guard, Poly value, Node allowed,
                                  bool is_excluded) {
  Algebra *algebra = &analysis->algebra;
  Poly varying = poly_varying_part(algebra, value);
  int64_t sign = 0;
  // No range can say that a multiple is not zero, but a launch may make it so, as with `p + i * (p !=
  // nullptr)`.
  bool is_multiple = varying && is_excluded && !has_opaque_symbol(varying) &&
                     !poly_is_constant(poly_content(algebra, varying), &sign);
  if (!varying || is_multiple) {
    Node range =
        apply(analysis, is_excluded ? RANGE_EXCEPT : RANGE_MEET, bound(analysis, value, guard), allowed);
    return extend(analysis, guard, NULL, range, range);
  }
  bool is_lone = poly_variable_count(varying) == 1;
  Poly factor =
      is_lone ? poly_coefficient(algebra, varying, varying->variable) : poly_content(algebra, varying);
  Poly quantity =
      is_lone ? poly_of_symbol(algebra, varying->variable) : poly_divide(algebra, varying, factor);
  Poly rest = poly_fixed_part(algebra, value);
  Node range = 0;
  if (!is_excluded) {
    range = solve(analysis, guard, quantity, factor, rest, allowed);
  } else if (poly_is_constant(factor, &sign) && (sign == 1 || sign == -1)) {
    Node excluded = apply(analysis, RANGE_SUBTRACT, allowed, bound(analysis, rest, guard));
    range = apply(analysis, RANGE_EXCEPT, bound(analysis, quantity, guard),
                  apply(analysis, RANGE_MULTIPLY, excluded, constant(analysis, range_of(sign))));
  } else {
    return guard;
  }
  // No launch rules out a loaded value, so the plan need not evaluate such a fact to know what is reached.
  return assume_consequences(analysis, has_opaque_symbol(quantity) &&
                                               !range_is_empty(range_in_any_launch(&analysis->program, range))
                                           ? assume_range(analysis, guard, quantity, range)
                                           : extend(analysis, guard, quantity, range, range));
}

const Guard *assume_relation(Analysis *analysis, const Guard *guard, Relation relation) {
  Node allowed = constant(analysis, relation.kind == RELATION_NOT_NEGATIVE ? RANGE_NATURAL : RANGE_ZERO);
  return assume_within(analysis, guard, relation.value, allowed, relation.kind == RELATION_NOT_ZERO);
}

// Adds the facts of `other` that `guard` lacks.
static const Guard *assume_guard(Analysis *analysis, const Guard *guard, const Guard *other) {
  const Guard **missing = NULL;
  for (const Guard *own = guard; other && other != own;) {
    if (own && own->depth >= other->depth) {
      assert(own->depth == (own->outer ? own->outer->depth + 1 : 0));
      own = own->outer;
    } else {
      arrput(missing, other);
      other = other->outer;
    }
  }
  while (arrlen(missing)) {
    const Guard *fact = arrpop(missing);
    Node range = fact->quantity
                     ? apply(analysis, RANGE_MEET, fact->range, bound(analysis, fact->quantity, guard))
                     : fact->range;
    guard = extend(analysis, guard, fact->quantity, range, fact->reach);
  }
  arrfree(missing);
  return guard;
}

static const Guard *assume_conjunction(Analysis *analysis, const Guard *guard, Conjunction *facts) {
  FOR_EACH(edge, facts->edges)
    guard = assume_guard(analysis, guard, guard_of_edge(analysis, edge->from, edge->to));
  FOR_EACH(relation, facts->relations) guard = assume_relation(analysis, guard, *relation);
  conjunction_free(facts);
  return guard;
}

const Guard *assume_condition(Analysis *analysis, const Guard *guard, Value condition, bool holds) {
  MemoKey key = KEY(guard, condition, holds + 1);
  if (memo_add(&analysis->guards, KEY(guard, condition, holds + 1, true))) {
    memo_set(&analysis->guards, key, guard);
    Conjunction facts = {0};
    read_condition(analysis, condition, holds, &facts);
    memo_set(&analysis->guards, key, assume_conjunction(analysis, guard, &facts));
  }
  return memo_get(&analysis->guards, key);
}

// While an answer is being worked out, a recursive question about it is answered with "nothing is known".
const Guard *guard_of_edge(Analysis *analysis, BasicBlock from, BasicBlock to) {
  MemoKey key = KEY(from, to);
  if (!memo_has(&analysis->guards, key)) {
    memo_set(&analysis->guards, key, NULL);
    Conjunction facts = {0};
    read_edge(analysis, from, to, &facts);
    strengthen_exit_test(analysis, from, to, &facts);
    memo_set(&analysis->guards, key, assume_conjunction(analysis, guard_of_block(analysis, from), &facts));
  }
  return memo_get(&analysis->guards, key);
}

// The block's only predecessor other than the ends of its own loop, or null.
static BasicBlock entering_block(const Analysis *analysis, BasicBlock block) {
  BasicBlock *predecessors = predecessors_of(block);
  BasicBlock entrance = NULL;
  unsigned count = 0;
  FOR_EACH(predecessor, predecessors)
    if (!shim_dominates(analysis->flow, block, *predecessor)) {
      entrance = *predecessor;
      ++count;
    }
  arrfree(predecessors);
  return count == 1 ? entrance : NULL;
}

const Guard *guard_of_block(Analysis *analysis, BasicBlock block) {
  // From the top down, so that a long function does not become a deep recursion.
  BasicBlock *pending = NULL;
  for (BasicBlock above = block; above && !memo_has(&analysis->guards, KEY(above));
       above = shim_immediate_dominator(analysis->flow, above))
    arrput(pending, above);
  while (arrlen(pending)) {
    BasicBlock next = arrpop(pending);
    BasicBlock entrance = entering_block(analysis, next);
    BasicBlock dominator = shim_immediate_dominator(analysis->flow, next);
    const Guard *guard = NULL;
    if (entrance)
      guard = guard_of_edge(analysis, entrance, next);
    else if (dominator)
      guard = memo_get(&analysis->guards, KEY(dominator));
    memo_set(&analysis->guards, KEY(next), guard);
  }
  arrfree(pending);
  return memo_get(&analysis->guards, KEY(block));
}
