#include "witness.h"

#include "must_execute.h"
#include "symbolic/ranges.h"
#include "symbolic/recurrences.h"

#include <assert.h>

// A search ends after this many executions that it could neither rule out nor confirm.
enum { UNDECIDED_LIMIT = 6 };
enum { UNKNOWN_SPREAD = 1 << 24 }; // More bytes than the threads of a block account for.
// Of a loop without a known end, it tries the iterations before a doubling `int` would overflow.
enum { UNBOUNDED_TRIP_COUNT = 1 << 30, LAST_TRIED_ITERATION = 24 };

typedef enum { OUTCOME_SAFE, OUTCOME_UNDECIDED, OUTCOME_UNKNOWN_OBJECT, OUTCOME_FAULT } Outcome;

typedef struct Search {
  Query *query;
  Finding *finding;
  Outcome (*classify)(struct Search *search, Interpreter *interpreter);
  int undecided;
} Search;

bool query_create(Environment *env, const Access *access, Query *query) {
  int count = (int)access->loop_depth;
  *query = (Query){.env = env, .access = access, .loop_count = count, .first_chosen = count};
  if (count > LOOP_LIMIT) return false;
  for (const Loop *loop = shim_loop_of(env->analysis->flow, block_of(access->marker)); loop;
       loop = shim_parent_loop(loop))
    query->loops[--count] = loop;
  assert(!count);
  return true;
}

// A witness must be among the threads that certainly exist.
Box whole_box(Query *query) {
  Environment *env = query->env;
  Analysis *analysis = env->analysis;
  Box box = with_counter((Box){0}, 0, RANGE_NATURAL);
  for (int slot = 0; slot < PLAN_DYNAMIC_SHARED; ++slot) {
    Range count = evaluate_node(env, slot);
    box.of[BLOCK_INDEX + slot] = (Range){0, (query->chooses_thread ? count.lo : count.hi) - 1};
  }
  for (int i = query->first_chosen; i < query->loop_count; ++i) {
    Node counter = bound(analysis, counter_of(analysis, query->loops[i]), query->access->guard);
    int64_t last = evaluate_node(env, counter).hi;
    box.of[i] = (Range){0, last < 0 ? 0 : last < UNBOUNDED_TRIP_COUNT ? last : LAST_TRIED_ITERATION};
  }
  return box;
}

static bool is_chosen(const Query *query, int variable) {
  return variable < LOOP_LIMIT ? variable >= query->first_chosen && variable < query->loop_count
                               : query->chooses_thread;
}

static Box corner_of(const Query *query, Box box) {
  for (int i = 0; i < VARIABLE_COUNT; ++i)
    if (is_chosen(query, i)) box.of[i].hi = box.of[i].lo;
  return box;
}

static Outcome classify_number(Search *search, Interpreter *interpreter, AbstractValue address) {
  Value root = search->query->access->object.root;
  AbstractValue origin = root ? interpret(interpreter, root) : address;
  if (!is_single_number(origin)) return OUTCOME_UNKNOWN_OBJECT;
  search->finding->kind =
      (uint64_t)origin.range.lo < NULL_PAGE_SIZE ? FAULT_NULL_POINTER : FAULT_WILD_POINTER;
  search->finding->pointee = (Pointee){.kind = OBJECT_UNKNOWN};
  return OUTCOME_FAULT;
}

static Outcome classify_bounds(Search *search, Interpreter *interpreter) {
  Finding *finding = search->finding;
  AbstractValue address = interpret(interpreter, search->query->access->marker);
  Range width = interpret(interpreter, search->query->access->shape.width).range;
  if (!width.lo && !width.hi) return OUTCOME_SAFE;
  finding->offset = address.range;
  finding->width = width.lo;
  if (!address.base) return width.lo > 0 ? classify_number(search, interpreter, address) : OUTCOME_UNDECIDED;
  if (!find_pointee(search->query->env, address.base, &finding->pointee)) return OUTCOME_UNKNOWN_OBJECT;
  int64_t size = finding->pointee.size;
  finding->kind = finding->pointee.release ? FAULT_USE_AFTER_FREE : FAULT_OUT_OF_BOUNDS;
  if (finding->pointee.release) return width.lo > 0 ? OUTCOME_FAULT : OUTCOME_UNDECIDED;
  if (always_leaves(address.range, width.lo, size)) return OUTCOME_FAULT;
  bool ends_inside = size == UNKNOWN_SIZE || (width.lo >= 0 && address.range.hi <= size - width.hi);
  return address.range.lo >= 0 && ends_inside ? OUTCOME_SAFE : OUTCOME_UNDECIDED;
}

// Every object starts at a multiple of what its accesses need.
static Outcome classify_alignment(Search *search, Interpreter *interpreter) {
  Finding *finding = search->finding;
  AbstractValue address = interpret(interpreter, search->query->access->marker);
  finding->kind = FAULT_MISALIGNED;
  finding->offset = address.range;
  finding->width = interpret(interpreter, search->query->access->shape.width).range.lo;
  bool is_fault = address.base && range_is_single(address.range) && finding->width > 0 &&
                  address.range.lo % search->query->access->shape.alignment &&
                  find_pointee(search->query->env, address.base, &finding->pointee);
  return is_fault ? OUTCOME_FAULT : OUTCOME_SAFE;
}

static Witness witness_at(const Query *query, Box box, unsigned read_variables) {
  Witness witness = {.has_thread = query->chooses_thread};
  for (int axis = 0; axis < 3; ++axis) {
    witness.block[axis] = box.of[BLOCK_INDEX + axis].lo;
    witness.thread[axis] = box.of[THREAD_INDEX + axis].lo;
  }
  int innermost = query->loop_count - 1;
  if (innermost >= query->first_chosen && read_variables >> innermost & 1)
    witness.iteration = box.of[innermost].lo + 1;
  return witness;
}

static bool confirm(Search *search, Box box) {
  Query *query = search->query;
  Interpreter interpreter = interpreter_create(query, corner_of(query, box));
  query->read_variables = 0;
  bool is_fault = search->classify(search, &interpreter) == OUTCOME_FAULT;
  search->finding->witness = witness_at(query, box, query->read_variables);
  is_fault = is_fault && must_execute(&interpreter) && query->budget >= 0;
  interpreter_destroy(&interpreter);
  return is_fault;
}

// How far one variable moves the address by itself.
static uint64_t influence_of(Query *query, Box box, int variable) {
  Box line = corner_of(query, box);
  line.of[variable] = box.of[variable];
  Interpreter interpreter = interpreter_create(query, line);
  AbstractValue address = interpret(&interpreter, query->access->marker);
  interpreter_destroy(&interpreter);
  return (uint64_t)address.range.hi - (uint64_t)address.range.lo;
}

// The variable whose halves differ most, or -1 if none matters.
static int variable_to_split(Query *query, Box box, unsigned in_address, unsigned in_branches) {
  int best = -1;
  uint64_t greatest = 0;
  for (int i = 0; i < VARIABLE_COUNT; ++i) {
    if (!is_chosen(query, i) || range_is_single(box.of[i]) || !((in_address | in_branches) >> i & 1))
      continue;
    uint64_t influence = in_address >> i & 1 ? influence_of(query, box, i) : 0;
    if (best < 0 || influence > greatest) best = i, greatest = influence;
  }
  return best;
}

// Intervals rule out what they can, and the rest is halved until single executions are left.
static bool branch_and_bound(Search *search, Box box) {
  Query *query = search->query;
  if (search->undecided >= UNDECIDED_LIMIT || query->budget < 0) return false;
  Interpreter interpreter = interpreter_create(query, box);
  query->read_variables = 0;
  Outcome outcome = search->classify(search, &interpreter);
  unsigned in_address = query->read_variables;
  bool is_open = outcome != OUTCOME_SAFE && may_reach(&interpreter, block_of(query->access->marker));
  interpreter_destroy(&interpreter);
  if (!is_open) return false;
  int variable = variable_to_split(query, box, in_address, query->read_variables);
  if ((outcome == OUTCOME_FAULT || variable < 0) && confirm(search, box)) return true;
  if (variable < 0) {
    ++search->undecided;
    return false;
  }
  Range whole = box.of[variable];
  assert(whole.lo < whole.hi);
  Box upper = box;
  box.of[variable].hi = whole.lo + (whole.hi - whole.lo) / 2;
  upper.of[variable].lo = box.of[variable].hi + 1;
  return branch_and_bound(search, box) || branch_and_bound(search, upper);
}

static bool find_faulty_address(Query *query, Finding *finding) {
  Search search = {query, finding, classify_bounds, 0};
  Box box = whole_box(query);
  // An address that rests on something unknown stays so, however small the box.
  Interpreter first = interpreter_create(query, corner_of(query, box));
  Outcome outcome = classify_bounds(&search, &first);
  uint64_t spread = (uint64_t)finding->offset.hi - (uint64_t)finding->offset.lo;
  bool is_tractable =
      outcome == OUTCOME_FAULT || (outcome != OUTCOME_UNKNOWN_OBJECT && spread < UNKNOWN_SPREAD);
  interpreter_destroy(&first);
  if (!is_tractable) return false;
  if (branch_and_bound(&search, box)) return true;
  // The search gives up from below, but most overruns are in the last iteration.
  for (int i = query->first_chosen; i < query->loop_count; ++i) box.of[i].lo = box.of[i].hi;
  return search.undecided >= UNDECIDED_LIMIT && confirm(&search, box);
}

// Intervals say nothing of alignment, but a sum is aligned if its start and each of its steps are.
static bool find_misaligned_address(Query *query, Finding *finding) {
  Search search = {query, finding, classify_alignment, 0};
  Box box = whole_box(query);
  Box inner = box;
  if (confirm(&search, box)) return true;
  for (int i = VARIABLE_COUNT - 1; i >= 0; --i) {
    if (!is_chosen(query, i) || range_is_single(box.of[i])) continue;
    Box next = box;
    next.of[i].lo = inner.of[i].lo = 1;
    if (confirm(&search, next) || confirm(&search, inner)) return true;
  }
  return false;
}

bool find_witness(Query *query, const Check *check, Finding *finding) {
  query->member = check->root && is_member_marker(check->root) ? check->root : NULL;
  return (check->property == PROPERTY_ALIGNMENT ? find_misaligned_address : find_faulty_address)(query,
                                                                                                 finding);
}
