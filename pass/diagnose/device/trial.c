#include "trial.h"

#include "contents.h"
#include "diagnose/shim.h"
#include "normalize/roots.h"
#include "symbolic/ranges.h"
#include "symbolic/recurrences.h"
#include "symbolic/translation.h"

#include <stdlib.h>
#include <string.h>

enum { DEPTH_LIMIT = 2000, ITERATION_LIMIT = 64 };

bool enter_step(Inquiry *inquiry) {
  if (--inquiry->effort < 0 || inquiry->depth == DEPTH_LIMIT) return false;
  ++inquiry->depth;
  return true;
}

Box with_counter(Box box, int position, Range counter) {
  for (int i = position; i < LOOP_LIMIT; ++i) box.of[i] = i == position ? counter : RANGE_NATURAL;
  return box;
}

int position_of(const Inquiry *inquiry, const Loop *loop) {
  int position = inquiry->loop_count - 1;
  while (position >= 0 && inquiry->loops[position] != loop) --position;
  return position;
}

bool is_beyond_choice(const Inquiry *inquiry, Value value) {
  Analysis *analysis = inquiry->setting->analysis;
  Poly poly = poly_of(analysis, value);
  if (inquiry->chooses_thread) return poly_is_uniform(poly);
  return inquiry->first_chosen == inquiry->loop_count ||
         !varies_in(analysis, poly, inquiry->loops[inquiry->first_chosen]);
}

static Range variable(Trial *trial, int index) {
  trial->inquiry->read_variables |= 1U << index;
  return trial->box.of[index];
}

static bool may_go(Trial *trial, BasicBlock from, BasicBlock to) {
  Value terminator = LLVMGetBasicBlockTerminator(from);
  for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); ++i)
    if (LLVMGetSuccessor(terminator, i) == to && may_take(&trial->evaluator, terminator, i))
      return may_reach(trial, from);
  return false;
}

bool may_reach(Trial *trial, BasicBlock block) {
  const Analysis *analysis = trial->inquiry->setting->analysis;
  if (block == LLVMGetEntryBasicBlock(analysis->function)) return true;
  if (memo_has(&trial->blocks, KEY(block))) return memo_number(&trial->blocks, KEY(block));
  if (!enter_step(trial->inquiry)) return true;
  memo_set_number(&trial->blocks, KEY(block), true);
  BasicBlock *predecessors = predecessors_of(block);
  bool is_possible = false;
  FOR_EACH(from, predecessors)
    is_possible =
        is_possible || (!shim_dominates(analysis->flow, block, *from) && may_go(trial, *from, block));
  arrfree(predecessors);
  memo_set_number(&trial->blocks, KEY(block), is_possible);
  leave_step(trial->inquiry);
  return is_possible;
}

// What a phi gets over the edges that may be taken: those from inside `loop`, or all others.
static Known merged(Trial *trial, Value phi, const Loop *loop, bool from_inside) {
  Known result = {NULL, RANGE_EMPTY};
  for (unsigned i = 0; i < LLVMCountIncoming(phi); ++i) {
    BasicBlock from = LLVMGetIncomingBlock(phi, i);
    bool is_only_edge = loop && LLVMCountIncoming(phi) == 2;
    if ((loop && shim_loop_contains(loop, from)) == from_inside &&
        (is_only_edge || may_go(trial, from, block_of(phi))))
      result = known_either(result, value_in_trial(trial, LLVMGetIncomingValue(phi, i)), LLVMTypeOf(phi));
  }
  return range_is_empty(result.range) ? unknown(LLVMTypeOf(phi)) : result;
}

static Trial *iteration_of(Trial *trial, int position, int64_t number) {
  Trial *owner = trial->owner && trial->iterated_loop == position ? trial->owner : trial;
  while (arrlen(owner->iterations[position]) <= number) {
    Trial *iteration = malloc(sizeof *iteration);
    if (!iteration) abort();
    *iteration = trial_create(
        owner->inquiry, with_counter(owner->box, position, range_of(arrlen(owner->iterations[position]))));
    iteration->owner = owner;
    iteration->iterated_loop = position;
    arrput(owner->iterations[position], iteration);
  }
  return owner->iterations[position][number];
}

// A variable that is no sum of equal steps is followed from the first iteration on.
static Known iterated(Trial *trial, Value phi, int position, Range counter) {
  const Loop *loop = trial->inquiry->loops[position];
  Known result = counter.lo ? (Known){NULL, RANGE_EMPTY} : merged(trial, phi, loop, false);
  for (int64_t number = counter.lo ? counter.lo : 1; number <= counter.hi; ++number) {
    Known next = merged(iteration_of(trial, position, number - 1), phi, loop, true);
    // A pointer that an earlier iteration made is not the one that this iteration makes.
    Value base = argument_with_base(trial->inquiry->setting, next.base) ? NULL : (Value)next.base;
    if (base && LLVMIsAInstruction(base) && shim_loop_contains(loop, block_of(base)))
      return unknown(LLVMTypeOf(phi));
    result = known_either(result, next, LLVMTypeOf(phi));
  }
  return result;
}

static Known recurrence(Trial *trial, Value phi, const Loop *loop) {
  Setting *setting = trial->inquiry->setting;
  Analysis *analysis = setting->analysis;
  int position = position_of(trial->inquiry, loop);
  Range counter = position < 0 ? RANGE_NATURAL : variable(trial, position);
  Poly step =
      poly_coefficient(&analysis->algebra, poly_of(analysis, phi), counter_of(analysis, loop)->variable);
  if (!step)
    return counter.hi < ITERATION_LIMIT ? iterated(trial, phi, position, counter) : unknown(LLVMTypeOf(phi));
  Known first = merged(trial, phi, loop, false);
  Range way = range_apply(RANGE_MULTIPLY, counter, range_in_setting(setting, bound(analysis, step, NULL)));
  return (Known){first.base, wrapped(range_apply(RANGE_ADD, first.range, way), LLVMTypeOf(phi))};
}

// The number of a thread in its warp follows from its index.
static Range lane(Trial *trial) {
  Range number = RANGE_ZERO;
  for (int axis = 2; axis >= 0; --axis)
    number = range_apply(
        RANGE_ADD, variable(trial, THREAD_INDEX + axis),
        range_apply(RANGE_MULTIPLY, number, range_in_setting(trial->inquiry->setting, PLAN_BLOCK + axis)));
  return range_apply(RANGE_MODULO, number, range_of(32));
}

static Known special_register(Trial *trial, Value call, const char *name) {
  Setting *setting = trial->inquiry->setting;
  unsigned axis = name[strlen(name) - 1] - 'x';
  if (starts_with(name, "tid.") && axis < 3) return (Known){NULL, variable(trial, THREAD_INDEX + axis)};
  if (starts_with(name, "ctaid.") && axis < 3) return (Known){NULL, variable(trial, BLOCK_INDEX + axis)};
  if (!strcmp(name, "laneid")) return (Known){NULL, lane(trial)};
  if (setting->is_least && (starts_with(name, "ntid.") || starts_with(name, "nctaid.")))
    return known_number(1);
  Poly poly = poly_of(setting->analysis, call);
  return (Known){NULL,
                 wrapped(range_in_setting(setting, bound(setting->analysis, poly, NULL)), LLVMTypeOf(call))};
}

// As in `for (i = start; i < start + n; ++i)`, where both ends move with the block or the thread.
static bool has_one_length_for_all(const Inquiry *inquiry, Value index, Value limit) {
  Analysis *analysis = inquiry->setting->analysis;
  const Loop *loop = LLVMIsAPHINode(index) ? loop_headed_by(analysis, block_of(index)) : NULL;
  if (!loop || !inquiry->chooses_thread) return false;
  FOR_TERMS(term, difference(analysis, poly_of(analysis, limit), poly_of(analysis, index)))
    if (term_varies(term) && term->variable != counter_of(analysis, loop)->variable) return false;
  return true;
}

// A count that is not known is taken to be at least one: `i < n` holds where the index `i` is zero.
static Known compared(Trial *trial, Value comparison) {
  Known result = compute(&trial->evaluator, comparison);
  LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
  if (range_is_single(result.range) || !is_integer(operand(comparison, 0))) return result;
  for (int side = 0; side < 2 && predicate > LLVMIntNE; ++side) {
    Value index = operand(comparison, side);
    Value limit = operand(comparison, 1 - side);
    if (known_equals(value_in_trial(trial, index), known_number(0)) &&
        !is_beyond_choice(trial->inquiry, index) &&
        (is_beyond_choice(trial->inquiry, limit) || has_one_length_for_all(trial->inquiry, index, limit)))
      return known_number(compares_less(comparison) == !side);
  }
  return result;
}

static Known loaded(Trial *trial, Value load) {
  Setting *setting = trial->inquiry->setting;
  Value root = single_root(setting->analysis->roots, operand(load, 0));
  Value table = root && is_integer(load) ? constant_table(setting->analysis->unit, root) : NULL;
  Known address = table ? value_in_trial(trial, operand(load, 0)) : known_number(0);
  int64_t value = 0;
  if (!table || address.base != root || !range_is_single(address.range) ||
      !shim_load_constant(table, LLVMTypeOf(load), address.range.lo, &value))
    return unknown(LLVMTypeOf(load));
  return known_number(value);
}

static Known evaluate(Trial *trial, Value value) {
  static const char registers[] = "llvm.nvvm.read.ptx.sreg.";
  Setting *setting = trial->inquiry->setting;
  if (value == trial->inquiry->member) return known_address(value);
  const LaunchArgument *argument = argument_in_setting(setting, value);
  if (argument) return (Known){argument->value.base, wrapped(argument->value.range, LLVMTypeOf(value))};
  if (LLVMIsALoadInst(value)) return loaded(trial, value);
  if (LLVMIsAICmpInst(value)) return compared(trial, value);
  if (starts_with(callee_name(value), registers))
    return special_register(trial, value, callee_name(value) + strlen(registers));
  if (!LLVMIsAPHINode(value)) return compute(&trial->evaluator, value);
  const Loop *loop = loop_headed_by(setting->analysis, block_of(value));
  return loop ? recurrence(trial, value, loop) : merged(trial, value, NULL, false);
}

Known value_in_trial(Trial *trial, Value value) {
  if (LLVMIsAConstantInt(value)) return compute(&trial->evaluator, value);
  ptrdiff_t position = hmgeti(trial->values, value);
  if (position >= 0) return trial->values[position].value;
  Known known = unknown(LLVMTypeOf(value));
  if (!is_integer(value) && !is_pointer(value)) return known;
  if (LLVMIsAPHINode(value)) hmput(trial->values, value, known); // The answer to a recursive question.
  if (enter_step(trial->inquiry)) {
    known = evaluate(trial, value);
    leave_step(trial->inquiry);
  }
  // A pointer that leads back to nothing else is its own base.
  if (is_pointer(value) && !known.base && !range_is_bounded(known.range)) known = known_address(value);
  hmput(trial->values, value, known);
  return known;
}

static Known value_of(Evaluator *trial, Value value) { return value_in_trial((Trial *)trial, value); }

static bool is_object(Evaluator *trial, const void *base) {
  Pointee pointee;
  return find_pointee(((Trial *)trial)->inquiry->setting, base, &pointee) && pointee.kind != OBJECT_MEMBER;
}

Trial trial_create(Inquiry *inquiry, Box box) {
  return (Trial){.evaluator = {inquiry->setting->analysis->unit->layout, value_of, is_object},
                 .inquiry = inquiry,
                 .box = box};
}

void trial_destroy(Trial *trial) {
  for (int position = 0; position < LOOP_LIMIT; ++position) {
    FOR_EACH(iteration, trial->iterations[position]) {
      trial_destroy(*iteration);
      free(*iteration);
    }
    arrfree(trial->iterations[position]);
  }
  hmfree(trial->values);
  hmfree(trial->blocks);
}
