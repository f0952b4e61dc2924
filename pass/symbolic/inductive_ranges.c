#include "inductive_ranges.h"

#include "ir/loops.h"
#include "semantics.h"

enum { WIDTH_LIMIT = 32, BUDGET = 20000, DEPTH_LIMIT = 16, STEP_LIMIT = 64 };

typedef struct {
  Value key;
  Range value;
} Assumption;

typedef struct {
  Assumption *phis; // A map, in the order of their discovery.
  int budget;
  const Loop *loop; // If it is set, the map only has phis of its header, as they are in one iteration.
} Iteration;

// A condition that is known to hold or not to.
typedef struct Fact {
  Value condition;
  bool holds;
  const struct Fact *outer;
} Fact;

static Range narrow(Range range, Value value, const Fact *fact) {
  Comparison test = decode_comparison(fact->condition);
  int64_t limit = 0;
  bool is_left = test.left == value;
  if (!test.kind || (!is_left && test.right != value) ||
      !constant_value(is_left ? test.right : test.left, &limit) || limit == INT64_MIN || limit == INT64_MAX)
    return range;
  bool holds = fact->holds != test.is_negated;
  if (test.kind == COMPARES_EQUAL)
    return range_apply(holds ? RANGE_MEET : RANGE_EXCEPT, range, range_of(limit));
  if (test.kind == COMPARES_UNSIGNED && (range.lo < 0 || limit < 0)) return range;
  return range_apply(RANGE_MEET, range,
                     is_left == holds ? (Range){INT64_MIN, limit - holds}
                                      : (Range){limit + holds, INT64_MAX});
}

static Range range_of_value(Iteration *iteration, Value value, const Fact *facts, int depth);

static Range range_of_operand(Iteration *iteration, Operand source, const Fact *facts, int depth) {
  if (source.reading > READ_UNSIGNED) return RANGE_ALL;
  Range range = range_of_value(iteration, source.value, facts, depth + 1);
  if (source.reading == READ_SIGNED && bits_of(source.value) == 1) return (Range){-1, 0};
  return source.reading == READ_UNSIGNED && range.lo < 0 ? RANGE_NATURAL : range;
}

// The branch that leads along an edge, also if a block of its own lies between.
static Fact fact_of_edge(BasicBlock from, BasicBlock to) {
  Value branch = LLVMGetBasicBlockTerminator(from);
  if (LLVMIsABranchInst(branch) && !LLVMIsConditional(branch)) {
    BasicBlock *predecessors = predecessors_of(from);
    if (arrlen(predecessors) == 1) branch = LLVMGetBasicBlockTerminator(*predecessors), to = from;
    arrfree(predecessors);
  }
  if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch) ||
      LLVMGetSuccessor(branch, 0) == LLVMGetSuccessor(branch, 1))
    return (Fact){0};
  return (Fact){LLVMGetCondition(branch), LLVMGetSuccessor(branch, 0) == to, NULL};
}

static bool is_possible(Iteration *iteration, const Fact *fact, int depth) {
  Comparison test = fact->condition ? decode_comparison(fact->condition) : (Comparison){0};
  return !test.kind || !range_is_empty(range_of_value(iteration, test.left, fact, depth + 1));
}

static Range range_along_edge(Iteration *iteration, Value phi, unsigned index, int depth) {
  Fact fact = fact_of_edge(LLVMGetIncomingBlock(phi, index), block_of(phi));
  if (!is_possible(iteration, &fact, depth)) return RANGE_EMPTY;
  return range_of_value(iteration, LLVMGetIncomingValue(phi, index), fact.condition ? &fact : NULL,
                        depth + 1);
}

static Range range_of_phi(Iteration *iteration, Value phi, int depth) {
  const Loop *loop = iteration->loop;
  if (loop && !shim_loop_contains(loop, block_of(phi))) return RANGE_ALL;
  Range range = RANGE_EMPTY;
  if (!loop || block_of(phi) == shim_loop_header(loop)) {
    if (hmgeti(iteration->phis, phi) < 0) hmput(iteration->phis, phi, loop ? RANGE_ALL : RANGE_EMPTY);
    return hmget(iteration->phis, phi);
  }
  for (unsigned i = 0; i < LLVMCountIncoming(phi); ++i)
    range = range_apply(RANGE_HULL, range, range_along_edge(iteration, phi, i, depth));
  return range;
}

static Range derive(Iteration *iteration, Value value, const Fact *facts, int depth) {
  if (LLVMIsAPHINode(value)) return range_of_phi(iteration, value, depth);
  Meaning meaning = decode(value);
  Range range = RANGE_EMPTY;
  switch (meaning.kind) {
  case MEANS_CONSTANT: return range_of(meaning.number);
  case MEANS_COPY: return range_of_operand(iteration, meaning.a, facts, depth);
  case MEANS_OPERATION:
    return range_apply(meaning.op, range_of_operand(iteration, meaning.a, facts, depth),
                       range_of_operand(iteration, meaning.b, facts, depth));
  case MEANS_SELECT:
    for (int side = 1; side <= 2; ++side) {
      Fact fact = {operand(value, 0), side == 1, facts};
      if (is_possible(iteration, &fact, depth))
        range =
            range_apply(RANGE_HULL, range, range_of_value(iteration, operand(value, side), &fact, depth + 1));
    }
    return range;
  default: return RANGE_ALL;
  }
}

static Range range_of_value(Iteration *iteration, Value value, const Fact *facts, int depth) {
  if (!is_integer(value) || bits_of(value) > 64) return RANGE_ALL;
  Range limits = type_limits(LLVMTypeOf(value));
  Range range =
      --iteration->budget > 0 && depth < DEPTH_LIMIT ? derive(iteration, value, facts, depth) : limits;
  // What may have wrapped can be anything.
  if (!range_contains(limits, range) || !range_is_bounded(range)) range = limits;
  for (const Fact *fact = facts; fact && bits_of(value) > 1; fact = fact->outer)
    range = narrow(range, value, fact);
  return range;
}

static bool is_narrow(Range range) {
  return range_is_empty(range) || (uint64_t)range.hi - (uint64_t)range.lo < WIDTH_LIMIT;
}

// Returns whether the phi's range has grown.
static bool update(Iteration *iteration, Value phi) {
  Range old = hmget(iteration->phis, phi);
  Range range = old;
  for (unsigned i = 0; is_narrow(range) && i < LLVMCountIncoming(phi); ++i)
    range = range_apply(RANGE_HULL, range, range_along_edge(iteration, phi, i, 0));
  if (!is_narrow(range)) range = type_limits(LLVMTypeOf(phi));
  hmput(iteration->phis, phi, range);
  return !range_contains(old, range);
}

bool find_inductive_range(Value phi, Range *range) {
  if (!is_integer(phi) || bits_of(phi) == 1 || bits_of(phi) > 64) return false;
  Iteration iteration = {.budget = BUDGET};
  hmput(iteration.phis, phi, RANGE_EMPTY);
  for (bool grows = true; grows && is_narrow(iteration.phis->value);) {
    grows = false;
    for (ptrdiff_t i = 0; i < hmlen(iteration.phis); ++i) grows |= update(&iteration, iteration.phis[i].key);
  }
  *range = iteration.phis->value;
  hmfree(iteration.phis);
  return is_narrow(*range) && !range_is_empty(*range);
}

// What `value` adds to `phi` in this iteration, modulo the phi's width.
static Range step_to(Iteration *iteration, LLVMTargetDataRef layout, Value value, Value phi, int depth) {
  if (value == phi) return RANGE_ZERO;
  if (--iteration->budget < 0 || depth == STEP_LIMIT || bits_of(value) < bits_of(phi) ||
      !is_defined_in(iteration->loop, value) || (LLVMIsAPHINode(value) && block_of(value) == block_of(phi)))
    return RANGE_ALL;
  Meaning meaning = decode(value);
  int64_t offset = 0;
  if (meaning.kind == MEANS_COPY) return step_to(iteration, layout, meaning.a.value, phi, depth + 1);
  if (meaning.kind == MEANS_GEP
          ? gep_constant_offset(layout, value, &offset)
          : (is_operation(meaning, RANGE_ADD) || is_operation(meaning, RANGE_SUBTRACT)) &&
                meaning.a.value == operand(value, 0) && constant_value(meaning.b.value, &offset))
    return range_apply(meaning.kind == MEANS_GEP ? RANGE_ADD : meaning.op,
                       step_to(iteration, layout, operand(value, 0), phi, depth + 1), range_of(offset));
  bool is_select = meaning.kind == MEANS_SELECT;
  if (!is_select && !LLVMIsAPHINode(value)) return RANGE_ALL;
  Range step = RANGE_EMPTY;
  for (int i = is_select; i < LLVMGetNumOperands(value) && range_is_bounded(step); ++i) {
    Fact fact = is_select ? (Fact){operand(value, 0), i == 1, NULL}
                          : fact_of_edge(LLVMGetIncomingBlock(value, i), block_of(value));
    if (is_possible(iteration, &fact, 0))
      step = range_apply(RANGE_HULL, step, step_to(iteration, layout, operand(value, i), phi, depth + 1));
  }
  return step;
}

static Range first_value(const Loop *loop, Value phi) {
  Meaning meaning = decode(incoming_from(phi, shim_loop_entrance(loop)));
  return meaning.kind == MEANS_CONSTANT ? range_of(meaning.number) : RANGE_ALL;
}

// Takes the phis that have a constant first value to the next iteration, and returns whether they are back at
// it.
static bool advance(Iteration *iteration) {
  Range *next = NULL;
  bool is_back = true;
  for (ptrdiff_t i = 0; i < hmlen(iteration->phis); ++i) {
    Value phi = iteration->phis[i].key;
    Range first = first_value(iteration->loop, phi);
    Range range =
        range_is_single(first)
            ? range_of_value(iteration, incoming_from(phi, shim_loop_latch(iteration->loop)), NULL, 0)
            : RANGE_ALL;
    arrput(next, range);
    is_back &= range_contains(first, range);
  }
  for (ptrdiff_t i = 0; i < arrlen(next); ++i) iteration->phis[i].value = next[i];
  arrfree(next);
  return is_back;
}

bool find_orbit(LLVMTargetDataRef layout, const Loop *loop, Value phi, Orbit *orbit) {
  if (!shim_loop_latch(loop) || !shim_loop_entrance(loop)) return false;
  Value next = incoming_from(phi, shim_loop_latch(loop));
  Iteration iteration = {.budget = BUDGET, .loop = loop};
  // With nothing known, all paths are taken, which finds the phis that pick among them.
  bool is_cyclic = range_is_bounded(step_to(&iteration, layout, next, phi, 0));
  if (is_cyclic) advance(&iteration);
  ptrdiff_t count = hmlen(iteration.phis);
  for (ptrdiff_t i = 0; i < count; ++i) iteration.phis[i].value = first_value(loop, iteration.phis[i].key);
  Range distance = RANGE_ZERO;
  Range distances = RANGE_ZERO;
  uint64_t bits = 0;
  for (int round = 0; is_cyclic; ++round) {
    distance = range_apply(RANGE_ADD, distance, step_to(&iteration, layout, next, phi, 0));
    distances = range_apply(RANGE_HULL, distances, distance);
    bits |= distance.lo;
    is_cyclic = range_is_single(distance) && round < WIDTH_LIMIT;
    if (advance(&iteration) && !distance.lo) break;
  }
  is_cyclic &= bits && hmlen(iteration.phis) == count;
  hmfree(iteration.phis);
  if (!is_cyclic) return false;
  orbit->step = INT64_C(1) << __builtin_ctzll(bits);
  orbit->factors = (Range){distances.lo / orbit->step, distances.hi / orbit->step};
  return true;
}
