#include "interpreter.h"

#include "contents.h"
#include "diagnose/shim.h"
#include "normalize/roots.h"
#include "symbolic/ranges.h"
#include "symbolic/recurrences.h"
#include "symbolic/translation.h"

#include <stdlib.h>

enum { DEPTH_LIMIT = 2000, ITERATION_LIMIT = 64 };

bool enter_step(Query *query) {
  if (--query->budget < 0 || query->depth == DEPTH_LIMIT) return false;
  ++query->depth;
  return true;
}

Box with_counter(Box box, int position, Range counter) {
  for (int i = position; i < LOOP_LIMIT; ++i) box.of[i] = i == position ? counter : RANGE_NATURAL;
  return box;
}

int position_of(const Query *query, const Loop *loop) {
  int position = query->loop_count - 1;
  while (position >= 0 && query->loops[position] != loop) --position;
  return position;
}

bool is_independent_of_choice(const Query *query, Value value) {
  Analysis *analysis = query->env->analysis;
  Poly poly = poly_of(analysis, value);
  if (query->chooses_thread) return poly_is_uniform(poly);
  return query->first_chosen == query->loop_count ||
         !varies_in(analysis, poly, query->loops[query->first_chosen]);
}

static Range variable(Interpreter *interpreter, int index) {
  interpreter->query->read_variables |= 1U << index;
  return interpreter->box.of[index];
}

static bool may_go(Interpreter *interpreter, BasicBlock from, BasicBlock to) {
  Value terminator = LLVMGetBasicBlockTerminator(from);
  int edge =
      LLVMIsASwitchInst(terminator) ? only_edge(interpreter->query->env->analysis, terminator, to) : -1;
  if (edge >= 0) return may_take(&interpreter->evaluator, terminator, edge) && may_reach(interpreter, from);
  for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); ++i)
    if (LLVMGetSuccessor(terminator, i) == to && may_take(&interpreter->evaluator, terminator, i))
      return may_reach(interpreter, from);
  return false;
}

bool may_reach(Interpreter *interpreter, BasicBlock block) {
  const Analysis *analysis = interpreter->query->env->analysis;
  if (block == LLVMGetEntryBasicBlock(analysis->function)) return true;
  if (memo_has(&interpreter->blocks, KEY(block))) return memo_number(&interpreter->blocks, KEY(block));
  if (!enter_step(interpreter->query)) return true;
  memo_set_number(&interpreter->blocks, KEY(block), true);
  BasicBlock *predecessors = predecessors_of(block);
  bool is_possible = false;
  FOR_EACH(from, predecessors)
    is_possible =
        is_possible || (!shim_dominates(analysis->flow, block, *from) && may_go(interpreter, *from, block));
  arrfree(predecessors);
  memo_set_number(&interpreter->blocks, KEY(block), is_possible);
  leave_step(interpreter->query);
  return is_possible;
}

// What a phi gets over the edges that may be taken: those from inside `loop`, or all others.
static AbstractValue merged(Interpreter *interpreter, Value phi, const Loop *loop, bool from_inside) {
  AbstractValue result = {NULL, RANGE_EMPTY};
  for (unsigned i = 0; i < LLVMCountIncoming(phi); ++i) {
    BasicBlock from = LLVMGetIncomingBlock(phi, i);
    bool is_only_edge = loop && LLVMCountIncoming(phi) == 2;
    if ((loop && shim_loop_contains(loop, from)) == from_inside &&
        (is_only_edge || may_go(interpreter, from, block_of(phi))))
      result = abstract_join(result, interpret(interpreter, LLVMGetIncomingValue(phi, i)), LLVMTypeOf(phi));
  }
  return range_is_empty(result.range) ? abstract_top(LLVMTypeOf(phi)) : result;
}

static Interpreter *iteration_of(Interpreter *interpreter, int position, int64_t number) {
  Interpreter *owner =
      interpreter->owner && interpreter->iterated_loop == position ? interpreter->owner : interpreter;
  while (arrlen(owner->iterations[position]) <= number) {
    Interpreter *iteration = malloc(sizeof *iteration);
    if (!iteration) abort();
    *iteration = interpreter_create(
        owner->query, with_counter(owner->box, position, range_of(arrlen(owner->iterations[position]))));
    iteration->owner = owner;
    iteration->iterated_loop = position;
    arrput(owner->iterations[position], iteration);
  }
  return owner->iterations[position][number];
}

// A recurrence that is not affine is unrolled from the first iteration on.
static AbstractValue unrolled(Interpreter *interpreter, Value phi, int position, Range counter) {
  Analysis *analysis = interpreter->query->env->analysis;
  const Loop *loop = interpreter->query->loops[position];
  AbstractValue result =
      counter.lo ? (AbstractValue){NULL, RANGE_EMPTY} : merged(interpreter, phi, loop, false);
  for (int64_t number = counter.lo ? counter.lo : 1; number <= counter.hi; ++number) {
    AbstractValue next = merged(iteration_of(interpreter, position, number - 1), phi, loop, true);
    // A pointer that an earlier iteration made is not the one that this iteration makes.
    Value base = argument_with_base(interpreter->query->env, next.base) ? NULL : (Value)next.base;
    if (base && varies_in(analysis, poly_of(analysis, base), loop)) return abstract_top(LLVMTypeOf(phi));
    result = abstract_join(result, next, LLVMTypeOf(phi));
  }
  return result;
}

static AbstractValue recurrence(Interpreter *interpreter, Value phi, const Loop *loop) {
  Environment *env = interpreter->query->env;
  Analysis *analysis = env->analysis;
  int position = position_of(interpreter->query, loop);
  Range counter = position < 0 ? RANGE_NATURAL : variable(interpreter, position);
  Poly step =
      poly_coefficient(&analysis->algebra, poly_of(analysis, phi), counter_of(analysis, loop)->variable);
  if (!step)
    return counter.hi < ITERATION_LIMIT ? unrolled(interpreter, phi, position, counter)
                                        : abstract_top(LLVMTypeOf(phi));
  AbstractValue first = merged(interpreter, phi, loop, false);
  Range distance = range_apply(RANGE_MULTIPLY, counter, evaluate_node(env, bound(analysis, step, NULL)));
  return (AbstractValue){first.base, wrapped(range_apply(RANGE_ADD, first.range, distance), LLVMTypeOf(phi))};
}

// The number of a thread in its warp follows from its index.
static Range lane(Interpreter *interpreter) {
  Range number = RANGE_ZERO;
  for (int axis = 2; axis >= 0; --axis)
    number = range_apply(
        RANGE_ADD, variable(interpreter, THREAD_INDEX + axis),
        range_apply(RANGE_MULTIPLY, number, evaluate_node(interpreter->query->env, PLAN_BLOCK + axis)));
  return range_apply(RANGE_MODULO, number, range_of(WARP_SIZE));
}

// As in `for (i = start; i < start + n; ++i)`, where both ends move with the block or the thread.
static bool has_same_trip_count_for_all(const Query *query, Value index, Value limit) {
  Analysis *analysis = query->env->analysis;
  const Loop *loop = LLVMIsAPHINode(index) ? loop_headed_by(analysis, block_of(index)) : NULL;
  if (!loop || !query->chooses_thread) return false;
  FOR_TERMS(term, difference(analysis, poly_of(analysis, limit), poly_of(analysis, index)))
    if (term_varies(term) && term->variable != counter_of(analysis, loop)->variable) return false;
  return true;
}

// An unknown count is taken to be at least one: `i < n` holds where the index `i` is zero.
static bool is_first_below_count(Interpreter *interpreter, Value index, Value limit) {
  const Query *query = interpreter->query;
  return abstract_equals(interpret(interpreter, index), abstract_number(0)) &&
         !is_independent_of_choice(query, index) &&
         (is_independent_of_choice(query, limit) || has_same_trip_count_for_all(query, index, limit));
}

static AbstractValue compared(Interpreter *interpreter, Value comparison, AbstractValue result) {
  Comparison test = decode_comparison(comparison);
  if (range_is_single(result.range) || !is_ordering(test) || !is_integer(test.left)) return result;
  if (is_first_below_count(interpreter, test.left, test.right)) return abstract_number(!test.is_negated);
  return is_first_below_count(interpreter, test.right, test.left) ? abstract_number(test.is_negated) : result;
}

static AbstractValue loaded(Interpreter *interpreter, Value load) {
  Environment *env = interpreter->query->env;
  Value root = single_root(env->analysis->roots, operand(load, 0));
  Value table = root && is_integer(load) ? constant_table(env->analysis->unit, root) : NULL;
  AbstractValue address = table ? interpret(interpreter, operand(load, 0)) : abstract_number(0);
  int64_t value = 0;
  if (!table || address.base != root || !range_is_single(address.range) ||
      !shim_load_constant(table, LLVMTypeOf(load), address.range.lo, &value))
    return abstract_top(LLVMTypeOf(load));
  return abstract_number(value);
}

static AbstractValue evaluate(Interpreter *interpreter, Value value) {
  Environment *env = interpreter->query->env;
  if (value == interpreter->query->member) return abstract_address(value);
  const LaunchArgument *argument = launch_argument(env, value);
  if (argument)
    return (AbstractValue){argument->value.base, wrapped(argument->value.range, LLVMTypeOf(value))};
  if (LLVMIsALoadInst(value)) return loaded(interpreter, value);
  if (LLVMIsAPHINode(value)) {
    const Loop *loop = loop_headed_by(env->analysis, block_of(value));
    return loop ? recurrence(interpreter, value, loop) : merged(interpreter, value, NULL, false);
  }
  Meaning meaning = decode(value);
  switch (meaning.kind) {
  case MEANS_EXTENT:
    return env->has_unit_extents ? abstract_number(1)
                                 : (AbstractValue){NULL, evaluate_node(env, meaning.number)};
  case MEANS_INDEX: return (AbstractValue){NULL, variable(interpreter, BLOCK_INDEX + meaning.number)};
  case MEANS_LANE: return (AbstractValue){NULL, lane(interpreter)};
  case MEANS_COMPARISON:
    return compared(interpreter, value, transfer(&interpreter->evaluator, value, meaning));
  default: return transfer(&interpreter->evaluator, value, meaning);
  }
}

AbstractValue interpret(Interpreter *interpreter, Value value) {
  if (LLVMIsAConstantInt(value)) return transfer(&interpreter->evaluator, value, decode(value));
  ptrdiff_t position = hmgeti(interpreter->values, value);
  if (position >= 0) return interpreter->values[position].value;
  AbstractValue result = abstract_top(LLVMTypeOf(value));
  if (!is_integer(value) && !is_pointer(value)) return result;
  if (LLVMIsAPHINode(value)) hmput(interpreter->values, value, result); // The answer to a recursive question.
  if (enter_step(interpreter->query)) {
    result = evaluate(interpreter, value);
    leave_step(interpreter->query);
  }
  // A pointer that leads back to nothing else is its own base.
  if (is_pointer(value) && !result.base && !range_is_bounded(result.range)) result = abstract_address(value);
  hmput(interpreter->values, value, result);
  return result;
}

static AbstractValue value_of(Evaluator *interpreter, Value value) {
  return interpret((Interpreter *)interpreter, value);
}

static bool is_object(Evaluator *interpreter, const void *base) {
  Pointee pointee;
  return find_pointee(((Interpreter *)interpreter)->query->env, base, &pointee) &&
         pointee.kind != OBJECT_MEMBER;
}

Interpreter interpreter_create(Query *query, Box box) {
  return (Interpreter){
      .evaluator = {query->env->analysis->unit->layout, value_of, is_object}, .query = query, .box = box};
}

void interpreter_destroy(Interpreter *interpreter) {
  for (int position = 0; position < LOOP_LIMIT; ++position) {
    FOR_EACH(iteration, interpreter->iterations[position]) {
      interpreter_destroy(*iteration);
      free(*iteration);
    }
    arrfree(interpreter->iterations[position]);
  }
  hmfree(interpreter->values);
  hmfree(interpreter->blocks);
}
