#include "control.h"

#include "bodies.h"
#include "cuda_calls.h"
#include "instructions.h"
#include "ir/loops.h"
#include "normalize/pointers.h"

#include <assert.h>

// Below the reserve of the budget, loops are no longer unrolled and only the calls that matter are followed.
enum { UNROLL_LIMIT = 130, CALL_DEPTH_LIMIT = 48, COSTLY_CALL = 10000, BUDGET_RESERVE = 300000 };

typedef struct {
  BasicBlock key;
  State value;
} PendingState;

// One traversal of a loop's body or, with no loop, of a function's.
typedef struct {
  Body *body;
  const Loop *loop;
  // The states that have reached a block and not yet run it. In the end, those that repeat or leave the loop.
  PendingState *pending;
  AbstractValue result;
} Traversal;

static void state_free(State *state) {
  arrfree(state->memory);
  arrfree(state->phis);
}

static void traversal_free(Traversal *traversal) {
  for (ptrdiff_t i = 0; i < hmlen(traversal->pending); ++i) state_free(&traversal->pending[i].value);
  hmfree(traversal->pending);
}

static State duplicate_state(const State *state) {
  State copy = {.memory = duplicate_memory(state->memory), .frequency = state->frequency};
  FOR_EACH(phi, state->phis) arrput(copy.phis, *phi);
  return copy;
}

// Returns whether less is known than before. It takes `other` over.
static bool join_state(HostAnalysis *host, State *state, BasicBlock block, State other) {
  assert(arrlen(state->phis) == arrlen(other.phis));
  bool has_changed = join_memory(&host->objects, &state->memory, other.memory);
  Value phi = block ? LLVMGetFirstInstruction(block) : NULL;
  for (ptrdiff_t i = 0; i < arrlen(state->phis); ++i, phi = LLVMGetNextInstruction(phi)) {
    if (abstract_equals(state->phis[i], other.phis[i])) continue;
    escape(&host->objects, state->phis[i]);
    escape(&host->objects, other.phis[i]);
    has_changed |= !abstract_equals(state->phis[i], abstract_top(LLVMTypeOf(phi)));
    state->phis[i] = abstract_top(LLVMTypeOf(phi));
  }
  state->frequency += other.frequency;
  state_free(&other);
  return has_changed;
}

// The state at a return is pending at the null block.
static void propagate(HostAnalysis *host, Traversal *traversal, BasicBlock block, State state) {
  PendingState *earlier = hmgetp_null(traversal->pending, block);
  if (earlier)
    join_state(host, &earlier->value, block, state);
  else
    hmput(traversal->pending, block, state);
}

static bool take_pending(Traversal *traversal, BasicBlock block, State *state) {
  PendingState *entry = hmgetp_null(traversal->pending, block);
  if (entry) *state = entry->value;
  return entry && hmdel(traversal->pending, block);
}

static void leave_block(HostAnalysis *host, Traversal *traversal, BasicBlock block, State state) {
  Value terminator = LLVMGetBasicBlockTerminator(block);
  if (LLVMIsAReturnInst(terminator)) {
    AbstractValue result =
        LLVMGetNumOperands(terminator) ? argument_of(host, terminator, 0) : abstract_number(0);
    if (hmgeti(traversal->pending, NULL) >= 0) {
      escape(&host->objects, traversal->result);
      escape(&host->objects, result);
      result = abstract_top(host->unit->pointer);
    }
    traversal->result = result;
    propagate(host, traversal, NULL, state);
    return;
  }
  BasicBlock *successors = NULL;
  for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); ++i)
    if (may_take(&host->evaluator, terminator, i)) arrput(successors, LLVMGetSuccessor(terminator, i));
  if (!successors) state_free(&state);
  FOR_EACH(successor, successors) {
    State next = successor == &arrlast(successors) ? state : duplicate_state(&state);
    next.frequency /= (double)arrlen(successors);
    for (Value phi = LLVMGetFirstInstruction(*successor); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi))
      arrput(next.phis, host_value(&host->evaluator, incoming_from(phi, block)));
    propagate(host, traversal, *successor, next);
  }
  arrfree(successors);
}

static bool run_call(HostAnalysis *host, State *state, Value call, AbstractValue *result);

static void run_block(HostAnalysis *host, Traversal *traversal, BasicBlock block, State state) {
  Value instruction = LLVMGetFirstInstruction(block);
  for (ptrdiff_t i = 0; i < arrlen(state.phis); ++i, instruction = LLVMGetNextInstruction(instruction))
    hmput(host->values, instruction, state.phis[i]);
  arrfree(state.phis);
  bool goes_on = --host->budget > 0;
  for (; goes_on && !LLVMIsATerminatorInst(instruction); instruction = LLVMGetNextInstruction(instruction)) {
    AbstractValue result = {0};
    --host->budget;
    if (LLVMIsACallInst(instruction))
      goes_on = run_call(host, &state, instruction, &result);
    else
      result = run_instruction(host, &state, instruction);
    if (LLVMGetFirstUse(instruction)) hmput(host->values, instruction, result);
  }
  if (goes_on && host->budget > 0)
    leave_block(host, traversal, block, state);
  else
    state_free(&state);
}

static void run_loop(HostAnalysis *host, Traversal *outer, Traversal traversal, State entry);

// Takes `entry` over. Once the budget is spent, paths are missing, and so nothing may go on.
static Traversal traverse(HostAnalysis *host, Traversal traversal, State entry) {
  const Flow *flow = traversal.body->flow;
  const BasicBlock *order = (const BasicBlock *)memo_get(&traversal.body->orders, KEY(traversal.loop));
  run_block(host, &traversal, order[0], entry);
  for (ptrdiff_t at = 1; at < arrlen(order) && hmlen(traversal.pending); ++at) {
    BasicBlock block = order[at];
    State state;
    if (!take_pending(&traversal, block, &state)) continue;
    const Loop *loop = shim_loop_of(flow, block);
    if (loop == traversal.loop)
      run_block(host, &traversal, block, state);
    else
      run_loop(host, &traversal, (Traversal){.body = traversal.body, .loop = loop}, state);
  }
  return traversal;
}

// Runs the iterations one by one, as long as it is certain whether each is the last. Returns the last.
static bool unroll(HostAnalysis *host, Traversal *traversal, State state) {
  BasicBlock header = shim_loop_header(traversal->loop);
  if (!host->open_unrollings++) state.frequency = 1;
  bool has_ended = false;
  bool goes_on = true;
  for (int count = 1; goes_on; ++count) {
    double frequency = state.frequency;
    Traversal iteration = traverse(host, *traversal, state);
    has_ended = !take_pending(&iteration, header, &state);
    goes_on = !has_ended && keeps_frequency(state.frequency, frequency) && host->budget > BUDGET_RESERVE;
    if (count == UNROLL_LIMIT && goes_on) memo_add(&traversal->body->long_loops, KEY(traversal->loop));
    goes_on &= count < UNROLL_LIMIT;
    if (has_ended)
      *traversal = iteration;
    else
      traversal_free(&iteration);
  }
  if (!has_ended) state_free(&state);
  --host->open_unrollings;
  return has_ended;
}

static bool has_older_escape(const HostObjects *objects, size_t since, unsigned first_new_id) {
  for (size_t i = since; i < arrlenu(objects->escaped); ++i)
    if (objects->escaped[i]->id < first_new_id) return true;
  return false;
}

// Finds what holds in every iteration, and returns a traversal that started from that.
static Traversal run_to_fixed_point(HostAnalysis *host, Traversal traversal, State invariant) {
  double frequency = invariant.frequency;
  unsigned first_new_id = arrlenu(host->objects.all);
  bool had_skipped_report = host->has_skipped_report;
  Traversal last = {0};
  ++host->open_fixed_points;
  for (bool has_changed = true; has_changed;) {
    size_t escapes = arrlenu(host->objects.escaped);
    State again;
    traversal_free(&last);
    host->has_skipped_report = false;
    last = traverse(host, traversal, duplicate_state(&invariant));
    if (!take_pending(&last, shim_loop_header(traversal.loop), &again)) break;
    has_changed = join_state(host, &invariant, shim_loop_header(traversal.loop), again) ||
                  has_older_escape(&host->objects, escapes, first_new_id);
    invariant.frequency = frequency;
  }
  if (!--host->open_fixed_points && host->has_skipped_report) {
    traversal_free(&last);
    host->has_skipped_report = false;
    last = traverse(host, traversal, duplicate_state(&invariant));
    State again;
    if (take_pending(&last, shim_loop_header(traversal.loop), &again)) state_free(&again);
  }
  host->has_skipped_report |= had_skipped_report;
  state_free(&invariant);
  return last;
}

static void run_loop(HostAnalysis *host, Traversal *outer, Traversal traversal, State entry) {
  double frequency = entry.frequency;
  bool had_skipped_report = host->has_skipped_report;
  Traversal last = traversal;
  host->has_skipped_report = false;
  bool is_unrolled = !host->open_fixed_points &&
                     !memo_has(&traversal.body->long_loops, KEY(traversal.loop)) &&
                     unroll(host, &last, duplicate_state(&entry));
  if (is_unrolled && !host->has_skipped_report) {
    state_free(&entry);
  } else {
    traversal_free(&last);
    host->has_skipped_report = false;
    last = run_to_fixed_point(host, traversal, entry);
  }
  host->has_skipped_report |= had_skipped_report;
  // Every path that enters is taken to leave.
  double total = 0;
  for (ptrdiff_t i = 0; i < hmlen(last.pending); ++i) total += last.pending[i].value.frequency;
  for (ptrdiff_t i = 0; i < hmlen(last.pending); ++i) {
    if (total > 0) last.pending[i].value.frequency *= frequency / total;
    propagate(host, outer, last.pending[i].key, last.pending[i].value);
  }
  hmfree(last.pending);
}

// Returns whether the function returns.
static bool run_body(HostAnalysis *host, Body *body, Activation activation, State *state,
                     AbstractValue *result) {
  Activation *caller = host->activation;
  double frequency = state->frequency;
  host->activation = &activation;
  body->is_active = true;
  Traversal traversal = traverse(host, (Traversal){.body = body}, *state);
  body->is_active = false;
  host->activation = caller;
  *state = (State){0};
  bool returns = take_pending(&traversal, NULL, state);
  state->frequency = frequency;
  *result = traversal.result;
  traversal_free(&traversal);
  return returns;
}

static bool is_changed_copy(Value parameter) { return by_value_type(parameter) && !is_only_read(parameter); }

static int64_t copy_size(const HostAnalysis *host, Value parameter) {
  return (int64_t)LLVMABISizeOfType(host->unit->layout, by_value_type(parameter));
}

static bool follow_call(HostAnalysis *host, State *state, Value call, Value callee, AbstractValue *result) {
  Body *body = body_of(host, callee);
  unsigned first_local = arrlenu(host->objects.all);
  long budget = host->budget;
  for (unsigned i = 0; i < LLVMCountParams(callee); ++i) {
    Value parameter = LLVMGetParam(callee, i);
    AbstractValue argument = argument_of(host, call, i);
    if (is_changed_copy(parameter)) {
      // For a class with a destructor, the host would pass the caller's own object.
      AbstractValue original = argument;
      argument = local_copy(host, state, original, copy_size(host, parameter));
      clobber(&host->objects, &state->memory, original, copy_size(host, parameter));
    }
    hmput(host->values, parameter, argument);
  }
  Activation activation = {.stack = stack_at(host, call), .depth = host->activation->depth + 1};
  if (!run_body(host, body, activation, state, result)) return false;
  forget_locals(&state->memory, first_local, object_of(*result));
  body->is_costly |= budget - host->budget > COSTLY_CALL;
  return true;
}

static bool is_worth_following(HostAnalysis *host, Value callee) {
  if (LLVMIsDeclaration(callee) || LLVMGetLinkage(callee) == LLVMWeakAnyLinkage) return false;
  const Body *body = body_of(host, callee);
  bool matters = memo_has(&host->leads_to_cuda, KEY(callee));
  bool can_follow = body->orders && !body->is_active && host->activation->depth < CALL_DEPTH_LIMIT;
  if (matters && !can_follow) arrput(host->entry_points, callee);
  return can_follow && (matters || (!body->is_costly && host->budget > BUDGET_RESERVE));
}

// Returns whether the call returns.
static bool run_call(HostAnalysis *host, State *state, Value call, AbstractValue *result) {
  const HostObject *target = object_of(host_value(&host->evaluator, LLVMGetCalledValue(call)));
  Value callee = target && target->origin ? LLVMIsAFunction(target->origin) : NULL;
  if (callee && LLVMGlobalGetValueType(callee) != LLVMGetCalledFunctionType(call)) callee = NULL;
  if (callee && run_modelled_call(host, state, call, callee, result)) return true;
  if (callee && is_worth_following(host, callee)) return follow_call(host, state, call, callee, result);
  *result = run_opaque_call(host, state, call, callee);
  return true;
}

void run_from(HostAnalysis *host, Value function, Memory memory) {
  Body *body = body_of(host, function);
  State state = {.memory = memory, .frequency = 1};
  AbstractValue result;
  for (Value parameter = LLVMGetFirstParam(function); parameter; parameter = LLVMGetNextParam(parameter))
    hmput(host->values, parameter, abstract_top(LLVMTypeOf(parameter)));
  if (body->orders) run_body(host, body, (Activation){0}, &state, &result);
  state_free(&state);
}
