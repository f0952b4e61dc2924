#include "speculation.h"

#include "bounds.h"
#include "ir/loops.h"
#include "lookups.h"
#include "predication.h"

enum { SIZE_LIMIT = 400 }; // In instructions.

typedef struct {
  Form *form;
  const Region *region;
  BasicBlock header, retry;
  Expectation expectation; // For the pointers that are not links.
  // In a counted loop, a branch between loads would keep those of several iterations from overlapping. So
  // failures only clear this variable, and the loop's end tests it.
  Value is_sound;
} Speculation;

// A variable that has the value `first` whenever the region is entered.
static Value build_state(const Speculation *speculation, Value first) {
  Unit *unit = speculation->form->unit;
  Value variable = build_variable(speculation->form->function, LLVMTypeOf(first));
  build_after(unit, speculation->region->passes);
  store(unit, first, variable);
  return variable;
}

// Returns the number of the iteration that `position` is in, from one on.
static Value count_iterations(const Speculation *speculation, Value position) {
  Unit *unit = speculation->form->unit;
  Value counter = build_state(speculation, int32(unit, 0));
  build_before(unit, position);
  Value count = plus(unit, load(unit, unit->i32, counter), int32(unit, 1));
  store(unit, count, counter);
  return count;
}

static void retry_unless(const Speculation *speculation, Value position, Value condition) {
  Value branch = LLVMGetBasicBlockTerminator(build_fork(speculation->form->unit, position, condition).from);
  LLVMSetSuccessor(branch, 1, speculation->retry);
}

static void demand(const Speculation *speculation, Value position, Value condition) {
  Unit *unit = speculation->form->unit;
  build_before(unit, position);
  if (speculation->is_sound)
    store(unit, both(unit, load(unit, unit->i1, speculation->is_sound), condition), speculation->is_sound);
  else
    retry_unless(speculation, position, condition);
}

static void test_on_leaving(const Speculation *speculation, const Loop *loop, Value branch) {
  Unit *unit = speculation->form->unit;
  for (unsigned side = 0; side < LLVMGetNumSuccessors(branch); ++side) {
    BasicBlock exit = LLVMGetSuccessor(branch, side);
    if (shim_loop_contains(loop, exit)) continue;
    Value onward = LLVMGetBasicBlockTerminator(shim_gather_edges(&(BasicBlock){block_of(branch)}, 1, exit));
    build_before(unit, onward);
    retry_unless(speculation, onward, load(unit, unit->i1, speculation->is_sound));
  }
}

// A wrong expectation mostly shows at once, or with the first pointer after the one that it was taken from.
static void test_early(const Speculation *speculation, BasicBlock latch) {
  Unit *unit = speculation->form->unit;
  Value onward = LLVMGetBasicBlockTerminator(latch);
  Value is_other = LLVMBuildICmp(unit->builder, LLVMIntNE, count_iterations(speculation, onward),
                                 int32(unit, speculation->expectation == EXPECTS_START ? 1 : 2), "");
  retry_unless(speculation, onward, either(unit, is_other, load(unit, unit->i1, speculation->is_sound)));
}

// Returns whether it expects the start of a block. The next copy then gets the block of its last pointer.
static bool hasten_lookup(const Speculation *speculation, Value lookup) {
  Unit *unit = speculation->form->unit;
  Expectation expectation = expectation_of(lookup) == EXPECTS_LINK ? EXPECTS_LINK : speculation->expectation;
  if (expectation != EXPECTS_LINK && !speculation->is_sound) return false;
  if (expectation == EXPECTS_START) {
    Value address = build_state(speculation, word(unit, 0));
    build_before(unit, lookup);
    store(unit, operand(lookup, 0), address);
    build_in(unit, speculation->retry);
    build_reminder(speculation->form, lookup, load(unit, unit->i64, address));
  }
  Value hits = NULL;
  build_before(unit, lookup);
  Value guess = build_quick_guess(speculation->form, lookup, expectation, &hits);
  demand(speculation, lookup, hits);
  replace_and_erase(lookup, guess);
  return expectation == EXPECTS_START;
}

static void drop_rare_side(const Speculation *speculation, Value branch) {
  if (speculation->is_sound && is_predicate(branch)) {
    demand(speculation, branch, LLVMGetCondition(branch));
    silence_predicate(branch);
  } else {
    LLVMSetSuccessor(branch, 1, speculation->retry);
  }
}

// Returns whether a lookup expects the start of a block.
static bool make_speculative(Speculation speculation) {
  Unit *unit = speculation.form->unit;
  Flow *flow = shim_flow_create(speculation.form->function);
  const Loop *loop = shim_loop_of(flow, speculation.header);
  BasicBlock latch = shim_loop_latch(loop);
  Value *body = instructions_in(loop);
  Value *forks = NULL;
  Value *lookups = NULL;
  if (memo_number(&speculation.form->trips, KEY(speculation.region->header)) != TRIPS_UNKNOWN)
    speculation.is_sound = build_state(&speculation, LLVMConstAllOnes(unit->i1));
  FOR_EACH(instruction, body) {
    if (is_lookup(*instruction)) arrput(lookups, *instruction);
    if (speculation.is_sound && LLVMIsATerminatorInst(*instruction))
      test_on_leaving(&speculation, loop, *instruction);
    if (is_marked_likely(unit, *instruction)) arrput(forks, *instruction);
  }
  if (speculation.is_sound) test_early(&speculation, latch);
  bool expects_starts = false;
  FOR_EACH(lookup, lookups) expects_starts |= hasten_lookup(&speculation, *lookup);
  FOR_EACH(fork, forks) drop_rare_side(&speculation, *fork);
  arrfree(lookups);
  arrfree(forks);
  arrfree(body);
  shim_flow_destroy(flow);
  return expects_starts;
}

BasicBlock speculate(Form *form, const Region *region, BasicBlock from, BasicBlock copy) {
  BasicBlock retry = shim_gather_edges(&from, 1, copy);
  if (!make_speculative((Speculation){form, region, region->header, retry, EXPECTS_START, NULL}) ||
      region->speculations < 2)
    return copy;
  Flow *flow = shim_flow_create(form->function);
  unsigned count = 0;
  BasicBlock *blocks = (BasicBlock *)shim_loop_blocks(shim_loop_of(flow, copy), &count);
  BasicBlock careful =
      shim_fork_region(LLVMGetBasicBlockTerminator(retry), LLVMConstAllOnes(form->unit->i1), blocks, count);
  shim_flow_destroy(flow);
  make_speculative(
      (Speculation){form, region, copy, shim_gather_edges(&retry, 1, careful), EXPECTS_LAST, NULL});
  return careful;
}

static bool only_reads(const Loop *loop) {
  Value *body = instructions_in(loop);
  bool answer = arrlen(body) <= SIZE_LIMIT;
  FOR_EACH(instruction, body) answer &= is_marker(*instruction) || !shim_may_write(*instruction);
  arrfree(body);
  return answer;
}

// The others' checks cost no branch.
static bool would_gain(Form *twin, const Loop *loop, const Access *access) {
  return !region_test_of(twin, access) &&
         (!is_final(twin, access) || memo_number(&twin->trips, KEY(shim_loop_header(loop))) == TRIPS_UNKNOWN);
}

void choose_speculative_loops(Form *twin) {
  Memo seen = NULL;
  FOR_EACH(access, twin->accesses) {
    const Loop *loop = shim_loop_of(twin->roots->flow, block_of(access->marker));
    if (!loop || !would_gain(twin, loop, access) || !memo_add(&seen, KEY(loop)) || !only_reads(loop))
      continue;
    Region *region = region_of_loop(twin, loop);
    if (region) region->speculations = 1;
  }
  hmfree(seen);
}

void allow_second_speculation(Form *twin) {
  FOR_EACH(region, twin->regions) region->speculations *= 2;
}
