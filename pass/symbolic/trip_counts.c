#include "trip_counts.h"

#include "ranges.h"
#include "recurrences.h"
#include "symbols.h"

// The successor that stays in the loop, if `block` can also leave it and every iteration passes through it.
static BasicBlock successor_in_loop(const Analysis *analysis, const Loop *loop, BasicBlock block) {
  Value branch = LLVMGetBasicBlockTerminator(block);
  if (shim_loop_of(analysis->flow, block) != loop || LLVMGetNumSuccessors(branch) != 2) return NULL;
  bool first_stays = shim_loop_contains(loop, LLVMGetSuccessor(branch, 0));
  if (first_stays == shim_loop_contains(loop, LLVMGetSuccessor(branch, 1))) return NULL;
  BasicBlock *predecessors = predecessors_of(shim_loop_header(loop));
  bool is_always_passed = true;
  FOR_EACH(latch, predecessors)
    is_always_passed &= !shim_loop_contains(loop, *latch) || shim_dominates(analysis->flow, block, *latch);
  arrfree(predecessors);
  return is_always_passed ? LLVMGetSuccessor(branch, !first_stays) : NULL;
}

// For `distance != 0`, where the distance falls by one in each iteration once a common factor is taken
// out. If it starts at zero or more, the loop ends when it is zero.
static bool order_from_inequality(Analysis *analysis, const Loop *loop, Poly distance, Poly *order) {
  Algebra *algebra = &analysis->algebra;
  Poly counter = counter_of(analysis, loop);
  int64_t slope = 0;
  Poly factor = poly_coefficient(algebra, distance, counter->variable);
  if (!poly_is_constant(factor, &slope) || !slope) return false;
  Poly rest = difference(analysis, product(analysis, factor, counter), distance);
  Poly trips = poly_divide(algebra, rest, factor);
  if (varies_in(analysis, rest, loop)) return false;
  if (product(analysis, trips, factor) != rest) {
    trips = operation(analysis, RANGE_DIVIDE, rest, factor, RANGE_ALL);
    trips = sum(analysis, trips,
                wrap(analysis, operation(analysis, RANGE_REMAINDER, rest, factor, RANGE_ALL), RANGE_ZERO));
  }
  *order = sum(analysis, difference(analysis, trips, sum(analysis, counter, number(analysis, 1))),
               wrap(analysis, trips, RANGE_NATURAL));
  return true;
}

void strengthen_exit_test(Analysis *analysis, BasicBlock from, BasicBlock to, Conjunction *facts) {
  const Loop *loop = shim_loop_of(analysis->flow, from);
  if (!loop || successor_in_loop(analysis, loop, from) != to) return;
  for (ptrdiff_t i = arrlen(facts->relations) - 1; i >= 0; --i) {
    Poly order = NULL;
    if (facts->relations[i].kind == RELATION_NOT_ZERO &&
        order_from_inequality(analysis, loop, facts->relations[i].value, &order))
      facts->relations[i] = (Relation){RELATION_NOT_NEGATIVE, order};
  }
}

// What held in every iteration that was followed by another.
static Conjunction exit_tests(Analysis *analysis, const Loop *loop) {
  Conjunction all = {0};
  BasicBlock header = shim_loop_header(loop);
  BasicBlock *predecessors = predecessors_of(header);
  BasicBlock latch = NULL;
  FOR_EACH(predecessor, predecessors)
    if (shim_loop_contains(loop, *predecessor)) latch = *predecessor;
  arrfree(predecessors);
  for (BasicBlock block = latch; block;
       block = block == header ? NULL : shim_immediate_dominator(analysis->flow, block)) {
    BasicBlock next = successor_in_loop(analysis, loop, block);
    if (!next) continue;
    Conjunction facts = {0};
    read_edge(analysis, block, next, &facts);
    // `a && b` reaches the test as a phi, and `a` stands on the one edge that lets the loop go on.
    FOR_EACH(edge, facts.edges) {
      BasicBlock before = shim_immediate_dominator(analysis->flow, edge->from);
      BasicBlock *entrances = predecessors_of(edge->from);
      if (arrlen(entrances) == 1 && shim_loop_of(analysis->flow, before) == loop)
        read_edge(analysis, before, edge->from, &all);
      arrfree(entrances);
    }
    strengthen_exit_test(analysis, block, next, &facts);
    FOR_EACH(relation, facts.relations) arrput(all.relations, *relation);
    conjunction_free(&facts);
  }
  return all;
}

// A test `room - slope * variable + wraps >= 0`, in which only the variable and the wraps change.
typedef struct {
  Poly room, slope, wraps;
} ExitTest;

static bool match_exit_test(Analysis *analysis, Relation test, const Symbol *variable, ExitTest *limit) {
  int64_t slope = 0;
  Poly plain = without_wraps(analysis, test.value);
  limit->wraps = difference(analysis, test.value, plain);
  limit->slope = poly_times(&analysis->algebra, poly_coefficient(&analysis->algebra, plain, variable), -1);
  limit->room =
      sum(analysis, plain, product(analysis, limit->slope, poly_of_symbol(&analysis->algebra, variable)));
  return test.kind == RELATION_NOT_NEGATIVE && !(poly_is_constant(limit->slope, &slope) && slope <= 0) &&
         !varies_in(analysis, limit->room, variable->loop);
}

// By induction: if nothing in the test wraps while the variable stays in this range, the test is exact,
// so the loop only goes on from values that lead to another in the range.
static Node range_under_limit(Analysis *analysis, const Symbol *symbol, ExitTest limit, const Guard *before) {
  Node slope = bound(analysis, limit.slope, before);
  Node room =
      apply(analysis, RANGE_MEET, bound(analysis, limit.room, before), constant(analysis, RANGE_NATURAL));
  Node continuing = apply(analysis, RANGE_HULL, apply(analysis, RANGE_FLOOR, room, slope),
                          apply(analysis, RANGE_GIVEN, constant(analysis, RANGE_ZERO), room));
  Node first = bound(analysis, symbol->operands[0], before);
  Node step = symbol->kind == SYMBOL_COUNTER ? constant(analysis, range_of(1))
                                             : bound(analysis, symbol->operands[1], before);
  Node next =
      apply(analysis, symbol->kind == SYMBOL_MUL_RECURRENCE ? RANGE_MULTIPLY : RANGE_ADD, continuing, step);
  Node range = apply(analysis, RANGE_HULL, first, next);
  Node side_condition =
      apply(analysis, RANGE_ADD, require(analysis, slope, RANGE_POSITIVE),
            bound(analysis, limit.wraps,
                  assume_range(analysis, before, poly_of_symbol(&analysis->algebra, symbol), range)));
  if (symbol->kind == SYMBOL_COUNTER) return apply(analysis, RANGE_ADD, range, side_condition);
  side_condition =
      apply(analysis, RANGE_ADD, side_condition, require(analysis, range, symbol->operand_limits));
  range = apply(analysis, RANGE_MEET, range,
                apply(analysis, RANGE_ADD, first, constant(analysis, RANGE_NATURAL)));
  return apply(analysis, RANGE_ADD, range, side_condition);
}

Node range_at_header(Analysis *analysis, const Symbol *symbol) {
  assert(symbol->loop);
  const Guard *before = guard_of_block(analysis, shim_loop_header(symbol->loop));
  if (symbol->kind == SYMBOL_DIV_RECURRENCE) {
    Node first = bound(analysis, symbol->operands[0], before);
    return apply(analysis, RANGE_ADD, apply(analysis, RANGE_HULL, first, constant(analysis, RANGE_ZERO)),
                 require(analysis, first, symbol->operand_limits));
  }
  Conjunction tests = exit_tests(analysis, symbol->loop);
  Node range = node_unpredictable(&analysis->program, constant(analysis, symbol->limits));
  bool is_limited = false;
  FOR_EACH(test, tests.relations) {
    ExitTest limit;
    if (!match_exit_test(analysis, *test, symbol, &limit)) continue;
    range = apply(analysis, RANGE_MEET, is_limited ? range : constant(analysis, symbol->limits),
                  range_under_limit(analysis, symbol, limit, before));
    is_limited = true;
  }
  conjunction_free(&tests);
  return range;
}

// Such a limit may change, but a dropped read only makes it zero.
static bool counts_to_loaded_limit(Analysis *analysis, Relation test, Poly counter) {
  bool counts = test.kind == RELATION_NOT_NEGATIVE && counter->variable->kind == SYMBOL_COUNTER &&
                !counter->scale && counter->coefficient < 0;
  FOR_TERMS(term, without_wraps(analysis, test.value))
    if (term->variable && term->variable != counter->variable)
      counts &= !varies_in(analysis, poly_of_term(&analysis->algebra, term), counter->variable->loop) ||
                (term->variable->kind == SYMBOL_OPAQUE && LLVMIsALoadInst(term->variable->value));
  return counts;
}

// A faulty read could make a product start at zero, or an add recurrence gain nothing.
static bool makes_progress(Analysis *analysis, const Symbol *symbol) {
  if (symbol->kind != SYMBOL_ADD_RECURRENCE)
    return symbol->kind != SYMBOL_MUL_RECURRENCE || poly_is_uniform(symbol->operands[0]);
  Node step = bound(analysis, symbol->operands[1], guard_of_block(analysis, shim_loop_header(symbol->loop)));
  return range_in_any_launch(&analysis->program, step).lo > 0;
}

bool is_counted_loop(Analysis *analysis, const Loop *loop) {
  Conjunction tests = exit_tests(analysis, loop);
  bool is_counted = false;
  FOR_EACH(test, tests.relations)
    FOR_TERMS(term, test->value) {
      ExitTest limit;
      const Symbol *symbol = term->variable;
      if (!symbol || symbol->loop != loop) continue;
      is_counted |= symbol->kind == SYMBOL_DIV_RECURRENCE || counts_to_loaded_limit(analysis, *test, term) ||
                    (makes_progress(analysis, symbol) && match_exit_test(analysis, *test, symbol, &limit));
    }
  conjunction_free(&tests);
  return is_counted;
}
