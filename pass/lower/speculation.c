#include "speculation.h"

#include "ir/loops.h"
#include "lookups.h"
#include "predication.h"

enum { ITERATION_LIMIT = 1 << 20 };

typedef struct {
  Emitter *emitter;
  const Region *region;
  BasicBlock header, retry;
  Expectation expectation; // For the pointers that are not links.
  // In a counted loop, a branch between loads would keep those of several iterations from overlapping. So
  // failures only clear this variable, and the loop's end tests it.
  Value is_sound;
} Attempt;

// A variable that has the value `first` whenever the region is entered.
static Value build_state(const Attempt *attempt, Value first) {
  Unit *unit = attempt->emitter->unit;
  Value variable = build_variable(unit, attempt->emitter->function, LLVMTypeOf(first));
  build_after(unit, attempt->region->passes);
  store(unit, first, variable);
  return variable;
}

// Returns the number of the iteration that `position` is in, from one on.
static Value count_iterations(const Attempt *attempt, Value position) {
  Unit *unit = attempt->emitter->unit;
  Value counter = build_state(attempt, int32(unit, 0));
  build_before(unit, position);
  Value count = plus(unit, load(unit, unit->i32, counter), int32(unit, 1));
  store(unit, count, counter);
  return count;
}

static Value differs(Unit *unit, Value count, uint32_t from) {
  return LLVMBuildICmp(unit->builder, LLVMIntNE, count, int32(unit, from), "");
}

// Returns the new branch.
static Value retry_unless(const Attempt *attempt, Value position, Value condition) {
  Value branch = LLVMGetBasicBlockTerminator(build_fork(attempt->emitter->unit, position, condition).from);
  LLVMSetSuccessor(branch, 1, attempt->retry);
  return branch;
}

static void demand(const Attempt *attempt, Value position, Value condition) {
  Unit *unit = attempt->emitter->unit;
  build_before(unit, position);
  if (attempt->is_sound)
    store(unit, both(unit, load(unit, unit->i1, attempt->is_sound), condition), attempt->is_sound);
  else
    retry_unless(attempt, position, condition);
}

// The limit shares a branch that every iteration passes, where there is one.
static void limit_iterations(const Attempt *attempt, Value branch, BasicBlock latch) {
  Unit *unit = attempt->emitter->unit;
  if (!branch) branch = retry_unless(attempt, LLVMGetBasicBlockTerminator(latch), LLVMConstAllOnes(unit->i1));
  Value may_go_on = differs(unit, count_iterations(attempt, branch), ITERATION_LIMIT);
  LLVMSetCondition(branch, both(unit, LLVMGetCondition(branch), may_go_on));
}

static void test_on_leaving(const Attempt *attempt, const Loop *loop, Value branch) {
  Unit *unit = attempt->emitter->unit;
  for (unsigned side = 0; side < LLVMGetNumSuccessors(branch); ++side) {
    BasicBlock exit = LLVMGetSuccessor(branch, side);
    if (shim_loop_contains(loop, exit)) continue;
    Value onward = LLVMGetBasicBlockTerminator(shim_gather_edges(&(BasicBlock){block_of(branch)}, 1, exit));
    build_before(unit, onward);
    retry_unless(attempt, onward, load(unit, unit->i1, attempt->is_sound));
  }
}

// A wrong expectation mostly shows at once, or with the first pointer after the one that it was taken from.
static void test_early(const Attempt *attempt, BasicBlock latch) {
  Unit *unit = attempt->emitter->unit;
  Value onward = LLVMGetBasicBlockTerminator(latch);
  Value is_other =
      differs(unit, count_iterations(attempt, onward), attempt->expectation == EXPECTS_START ? 1 : 2);
  retry_unless(attempt, onward, either(unit, is_other, load(unit, unit->i1, attempt->is_sound)));
}

// Returns whether it expects the start of a block. The next attempt then gets the block of its last pointer.
static bool hasten_lookup(const Attempt *attempt, Value lookup) {
  Unit *unit = attempt->emitter->unit;
  Expectation expectation = expectation_of(lookup) == EXPECTS_LINK ? EXPECTS_LINK : attempt->expectation;
  if (expectation != EXPECTS_LINK && attempt->region->is_open) return false;
  if (expectation == EXPECTS_START) {
    Value address = build_state(attempt, word(unit, 0));
    build_before(unit, lookup);
    store(unit, operand(lookup, 0), address);
    build_in(unit, attempt->retry);
    build_reminder(attempt->emitter, lookup, load(unit, unit->i64, address));
  }
  Value hits = NULL;
  build_before(unit, lookup);
  Value guess = build_quick_guess(attempt->emitter, lookup, expectation, &hits);
  demand(attempt, lookup, hits);
  replace_and_erase(lookup, guess);
  return expectation == EXPECTS_START;
}

static void drop_rare_side(const Attempt *attempt, Value branch) {
  if (attempt->is_sound && is_guard(attempt->emitter->unit, branch)) {
    demand(attempt, branch, LLVMGetCondition(branch));
    silence_guard(branch);
  } else {
    LLVMSetSuccessor(branch, 1, attempt->retry);
  }
}

// Returns whether a lookup expects the start of a block.
static bool make_attempt(Attempt attempt) {
  Unit *unit = attempt.emitter->unit;
  Flow *flow = shim_flow_create(attempt.emitter->function);
  const Loop *loop = shim_loop_of(flow, attempt.header);
  BasicBlock latch = shim_loop_latch(loop);
  Value *body = instructions_in(loop);
  Value *forks = NULL;
  Value *lookups = NULL;
  Value regular = NULL;
  if (!attempt.region->is_open) attempt.is_sound = build_state(&attempt, LLVMConstAllOnes(unit->i1));
  FOR_EACH(instruction, body) {
    if (is_lookup(*instruction)) arrput(lookups, *instruction);
    if (attempt.is_sound && LLVMIsATerminatorInst(*instruction))
      test_on_leaving(&attempt, loop, *instruction);
    if (!is_marked_likely(unit, *instruction)) continue;
    arrput(forks, *instruction);
    if (!regular && shim_dominates(flow, block_of(*instruction), latch)) regular = *instruction;
  }
  if (attempt.is_sound)
    test_early(&attempt, latch);
  else
    limit_iterations(&attempt, regular, latch);
  bool expects_starts = false;
  FOR_EACH(lookup, lookups) expects_starts |= hasten_lookup(&attempt, *lookup);
  FOR_EACH(fork, forks) drop_rare_side(&attempt, *fork);
  arrfree(lookups);
  arrfree(forks);
  arrfree(body);
  shim_flow_destroy(flow);
  return expects_starts;
}

// Pointers from an array are either the starts of blocks, or all lie in one pool.
BasicBlock make_attempts(Emitter *emitter, const Region *region, BasicBlock from, BasicBlock copy) {
  BasicBlock retry = shim_gather_edges(&from, 1, copy);
  if (!make_attempt((Attempt){emitter, region, region->header, retry, EXPECTS_START, NULL})) return copy;
  Flow *flow = shim_flow_create(emitter->function);
  unsigned count = 0;
  BasicBlock *blocks = (BasicBlock *)shim_loop_blocks(shim_loop_of(flow, copy), &count);
  BasicBlock careful = shim_fork_region(LLVMGetBasicBlockTerminator(retry),
                                        LLVMConstAllOnes(emitter->unit->i1), blocks, count);
  shim_flow_destroy(flow);
  make_attempt((Attempt){emitter, region, copy, shim_gather_edges(&retry, 1, careful), EXPECTS_LAST, NULL});
  return careful;
}
