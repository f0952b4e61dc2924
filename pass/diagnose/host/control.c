#include "control.h"

#include "bodies.h"
#include "cuda_calls.h"
#include "instructions.h"
#include "normalize/pointers.h"

// Below the reserve of effort, loops are no longer unrolled and only the calls that matter are followed.
enum { UNROLL_LIMIT = 130, CALL_DEPTH_LIMIT = 48, COSTLY_CALL = 10000, EFFORT_RESERVE = 300000 };

typedef struct {
  BasicBlock key;
  Paths value;
} Arrival;

// One pass over a loop's body or, with no loop, over a function's.
typedef struct {
  Body *body;
  const Loop *loop;
  ptrdiff_t start; // Of its first block in the body's order.
  // A map of the paths that wait at a block. After the pass, those are left that repeat or leave the loop.
  Arrival *waiting;
  Known result;
} Pass;

static void paths_free(Paths *paths) {
  arrfree(paths->memory);
  arrfree(paths->phis);
}

static void pass_free(Pass *pass) {
  for (ptrdiff_t i = 0; i < hmlen(pass->waiting); ++i) paths_free(&pass->waiting[i].value);
  hmfree(pass->waiting);
}

static Paths duplicate_paths(const Paths *paths) {
  Paths copy = {.memory = duplicate_memory(paths->memory), .share = paths->share};
  FOR_EACH(phi, paths->phis) arrput(copy.phis, *phi);
  return copy;
}

// Returns whether less is known than before. It takes `other` over.
static bool join_paths(Walk *walk, Paths *paths, BasicBlock block, Paths other) {
  bool has_changed = join_memory(&walk->objects, &paths->memory, other.memory);
  Value phi = block ? LLVMGetFirstInstruction(block) : NULL;
  for (ptrdiff_t i = 0; i < arrlen(paths->phis); ++i, phi = LLVMGetNextInstruction(phi)) {
    if (known_equals(paths->phis[i], other.phis[i])) continue;
    escape(&walk->objects, paths->phis[i]);
    escape(&walk->objects, other.phis[i]);
    has_changed |= !known_equals(paths->phis[i], unknown(LLVMTypeOf(phi)));
    paths->phis[i] = unknown(LLVMTypeOf(phi));
  }
  paths->share += other.share;
  paths_free(&other);
  return has_changed;
}

// The paths that return wait at no block.
static void arrive(Walk *walk, Pass *pass, BasicBlock block, Paths paths) {
  Arrival *earlier = hmgetp_null(pass->waiting, block);
  if (earlier)
    join_paths(walk, &earlier->value, block, paths);
  else
    hmput(pass->waiting, block, paths);
}

static bool take_waiting(Pass *pass, BasicBlock block, Paths *paths) {
  Arrival *arrival = hmgetp_null(pass->waiting, block);
  if (arrival) *paths = arrival->value;
  return arrival && hmdel(pass->waiting, block);
}

static Known incoming(Walk *walk, Value phi, BasicBlock from) {
  unsigned i = 0;
  while (LLVMGetIncomingBlock(phi, i) != from) ++i;
  return host_value(&walk->evaluator, LLVMGetIncomingValue(phi, i));
}

static void leave_block(Walk *walk, Pass *pass, BasicBlock block, Paths paths) {
  Value terminator = LLVMGetBasicBlockTerminator(block);
  if (LLVMIsAReturnInst(terminator)) {
    Known result = LLVMGetNumOperands(terminator) ? argument_of(walk, terminator, 0) : known_number(0);
    if (hmgeti(pass->waiting, NULL) >= 0) {
      escape(&walk->objects, pass->result);
      escape(&walk->objects, result);
      result = unknown(walk->unit->pointer);
    }
    pass->result = result;
    arrive(walk, pass, NULL, paths);
    return;
  }
  BasicBlock *ways = NULL;
  for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); ++i)
    if (may_take(&walk->evaluator, terminator, i)) arrput(ways, LLVMGetSuccessor(terminator, i));
  if (!ways) paths_free(&paths);
  FOR_EACH(way, ways) {
    Paths next = way == &arrlast(ways) ? paths : duplicate_paths(&paths);
    next.share /= (double)arrlen(ways);
    for (Value phi = LLVMGetFirstInstruction(*way); LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))
      arrput(next.phis, incoming(walk, phi, block));
    arrive(walk, pass, *way, next);
  }
  arrfree(ways);
}

static bool run_call(Walk *walk, Paths *paths, Value call, Known *result);

static void run_block(Walk *walk, Pass *pass, BasicBlock block, Paths paths) {
  Value instruction = LLVMGetFirstInstruction(block);
  for (ptrdiff_t i = 0; i < arrlen(paths.phis); ++i, instruction = LLVMGetNextInstruction(instruction))
    hmput(walk->values, instruction, paths.phis[i]);
  arrfree(paths.phis);
  bool goes_on = --walk->effort > 0;
  for (; goes_on && !LLVMIsATerminatorInst(instruction); instruction = LLVMGetNextInstruction(instruction)) {
    Known result = {0};
    --walk->effort;
    if (LLVMIsACallInst(instruction))
      goes_on = run_call(walk, &paths, instruction, &result);
    else
      result = run_instruction(walk, &paths, instruction);
    hmput(walk->values, instruction, result);
  }
  if (goes_on && walk->effort > 0)
    leave_block(walk, pass, block, paths);
  else
    paths_free(&paths);
}

static void run_loop(Walk *walk, Pass *outer, Pass pass, Paths entry);

// Takes `entry` over. Once the effort is spent, paths are missing, and so nothing may go on.
static Pass run_pass(Walk *walk, Pass pass, Paths entry) {
  const Flow *flow = pass.body->flow;
  run_block(walk, &pass, pass.body->order[pass.start], entry);
  for (ptrdiff_t at = pass.start + 1; at < arrlen(pass.body->order) && hmlen(pass.waiting); ++at) {
    BasicBlock block = pass.body->order[at];
    Paths paths;
    if ((pass.loop && !shim_loop_contains(pass.loop, block)) || !take_waiting(&pass, block, &paths)) continue;
    const Loop *loop = shim_loop_of(flow, block);
    if (loop == pass.loop)
      run_block(walk, &pass, block, paths);
    else
      run_loop(walk, &pass, (Pass){.body = pass.body, .loop = loop, .start = at}, paths);
  }
  return pass;
}

// Runs the iterations one by one, as long as it is certain whether each is the last. Returns the last.
static bool unroll(Walk *walk, Pass *pass, Paths paths) {
  BasicBlock header = shim_loop_header(pass->loop);
  if (!walk->unrollings++) paths.share = 1;
  bool has_ended = false;
  bool goes_on = true;
  for (int count = 1; goes_on; ++count) {
    double share = paths.share;
    Pass iteration = run_pass(walk, *pass, paths);
    has_ended = !take_waiting(&iteration, header, &paths);
    goes_on = !has_ended && is_whole_share(paths.share, share) && walk->effort > EFFORT_RESERVE;
    if (count == UNROLL_LIMIT && goes_on) memo_add(&pass->body->long_loops, KEY(pass->loop));
    goes_on &= count < UNROLL_LIMIT;
    if (has_ended)
      *pass = iteration;
    else
      pass_free(&iteration);
  }
  if (!has_ended) paths_free(&paths);
  --walk->unrollings;
  return has_ended;
}

static bool has_older_escape(const HostObjects *objects, size_t since, unsigned first_new_id) {
  for (size_t i = since; i < arrlenu(objects->escaped); ++i)
    if (objects->escaped[i]->id < first_new_id) return true;
  return false;
}

// Finds what holds in every iteration, and returns a pass that started from that.
static Pass generalise(Walk *walk, Pass pass, Paths invariant) {
  double share = invariant.share;
  unsigned first_new_id = arrlenu(walk->objects.all);
  bool had_withheld = walk->has_withheld;
  Pass last = {0};
  ++walk->rehearsals;
  for (bool has_changed = true; has_changed;) {
    size_t escapes = arrlenu(walk->objects.escaped);
    Paths again;
    pass_free(&last);
    walk->has_withheld = false;
    last = run_pass(walk, pass, duplicate_paths(&invariant));
    if (!take_waiting(&last, shim_loop_header(pass.loop), &again)) break;
    has_changed = join_paths(walk, &invariant, shim_loop_header(pass.loop), again) ||
                  has_older_escape(&walk->objects, escapes, first_new_id);
    invariant.share = share;
  }
  if (!--walk->rehearsals && walk->has_withheld) {
    pass_free(&last);
    walk->has_withheld = false;
    last = run_pass(walk, pass, duplicate_paths(&invariant));
    Paths again;
    if (take_waiting(&last, shim_loop_header(pass.loop), &again)) paths_free(&again);
  }
  walk->has_withheld |= had_withheld;
  paths_free(&invariant);
  return last;
}

static void run_loop(Walk *walk, Pass *outer, Pass pass, Paths entry) {
  double share = entry.share;
  bool had_withheld = walk->has_withheld;
  Pass last = pass;
  walk->has_withheld = false;
  bool is_unrolled = !walk->rehearsals && !memo_has(&pass.body->long_loops, KEY(pass.loop)) &&
                     unroll(walk, &last, duplicate_paths(&entry));
  if (is_unrolled && !walk->has_withheld) {
    paths_free(&entry);
  } else {
    pass_free(&last);
    walk->has_withheld = false;
    last = generalise(walk, pass, entry);
  }
  walk->has_withheld |= had_withheld;
  // Every path that enters is taken to leave.
  double total = 0;
  for (ptrdiff_t i = 0; i < hmlen(last.waiting); ++i) total += last.waiting[i].value.share;
  for (ptrdiff_t i = 0; i < hmlen(last.waiting); ++i) {
    if (total > 0) last.waiting[i].value.share *= share / total;
    arrive(walk, outer, last.waiting[i].key, last.waiting[i].value);
  }
  hmfree(last.waiting);
}

// Returns whether the function returns.
static bool run_body(Walk *walk, Body *body, Activation activation, Paths *paths, Known *result) {
  Activation *caller = walk->activation;
  double share = paths->share;
  walk->activation = &activation;
  body->is_active = true;
  Pass pass = run_pass(walk, (Pass){.body = body}, *paths);
  body->is_active = false;
  walk->activation = caller;
  *paths = (Paths){0};
  bool returns = take_waiting(&pass, NULL, paths);
  paths->share = share;
  *result = pass.result;
  pass_free(&pass);
  return returns;
}

static bool is_changed_copy(Value parameter) { return by_value_type(parameter) && !is_only_read(parameter); }

static int64_t copy_size(const Walk *walk, Value parameter) {
  return (int64_t)LLVMABISizeOfType(walk->unit->layout, by_value_type(parameter));
}

static bool follow_call(Walk *walk, Paths *paths, Value call, Value callee, Known *result) {
  Body *body = body_of(walk, callee);
  unsigned first_local = arrlenu(walk->objects.all);
  long effort = walk->effort;
  for (unsigned i = 0; i < LLVMCountParams(callee); ++i) {
    Value parameter = LLVMGetParam(callee, i);
    Known argument = argument_of(walk, call, i);
    if (is_changed_copy(parameter)) {
      // For a class with a destructor, the host would pass the caller's own object.
      Known original = argument;
      argument = local_copy(walk, paths, original, copy_size(walk, parameter));
      clobber(&walk->objects, &paths->memory, original, copy_size(walk, parameter));
    }
    hmput(walk->values, parameter, argument);
  }
  Activation activation = {.stack = stack_at(walk, call), .depth = walk->activation->depth + 1};
  if (!run_body(walk, body, activation, paths, result)) return false;
  forget_locals(&paths->memory, first_local, object_of(*result));
  body->is_costly |= effort - walk->effort > COSTLY_CALL;
  return true;
}

static bool is_worth_following(Walk *walk, Value callee) {
  if (LLVMIsDeclaration(callee) || LLVMGetLinkage(callee) == LLVMWeakAnyLinkage) return false;
  const Body *body = body_of(walk, callee);
  bool matters = memo_has(&walk->leads_to_cuda, KEY(callee));
  bool can_follow = body->order && !body->is_active && walk->activation->depth < CALL_DEPTH_LIMIT;
  if (matters && !can_follow) arrput(walk->unfollowed, callee);
  return can_follow && (matters || (!body->is_costly && walk->effort > EFFORT_RESERVE));
}

// Returns whether the call returns.
static bool run_call(Walk *walk, Paths *paths, Value call, Known *result) {
  const HostObject *target = object_of(host_value(&walk->evaluator, LLVMGetCalledValue(call)));
  Value callee = target && target->origin ? LLVMIsAFunction(target->origin) : NULL;
  if (callee && LLVMGlobalGetValueType(callee) != LLVMGetCalledFunctionType(call)) callee = NULL;
  if (callee && run_known_call(walk, paths, call, callee, result)) return true;
  if (callee && is_worth_following(walk, callee)) return follow_call(walk, paths, call, callee, result);
  *result = run_opaque_call(walk, paths, call, callee);
  return true;
}

void run_from(Walk *walk, Value function, Memory memory) {
  Body *body = body_of(walk, function);
  Paths paths = {.memory = memory, .share = 1};
  Known result;
  for (Value parameter = LLVMGetFirstParam(function); parameter; parameter = LLVMGetNextParam(parameter))
    hmput(walk->values, parameter, unknown(LLVMTypeOf(parameter)));
  if (body->order) run_body(walk, body, (Activation){0}, &paths, &result);
  paths_free(&paths);
}
