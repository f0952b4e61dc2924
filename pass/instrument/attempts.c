#include "attempts.h"

#include "ir/loops.h"

enum { ITERATION_LIMIT = 1 << 20 };

// Returns a new branch before `position`, whose rare side does nothing yet.
static Value demand(Emitter *emitter, Value position, Value condition) {
  Value branch = LLVMGetBasicBlockTerminator(build_fork(emitter->unit, position, condition).from);
  memo_add(&emitter->guards, KEY(branch));
  return branch;
}

static Value element(Unit *unit, Value guess, unsigned index) {
  return LLVMBuildExtractElement(unit->builder, guess, int32(unit, index), "");
}

// A link has to stay in its block, and another pointer has to be the start of one. Returns the branch that
// tests this.
static Value hasten_lookup(Emitter *emitter, Lookup lookup) {
  Unit *unit = emitter->unit;
  Value root = operand(lookup.call, 0);
  Value guess = lookup.likely;
  Value hits = NULL;
  build_before(unit, lookup.call);
  if (guess) {
    hits = either(unit, below(unit, minus(unit, root, element(unit, guess, 0)), element(unit, guess, 1)),
                  is_zero(unit, root));
  } else {
    guess = CALL(unit, LLVMTypeOf(lookup.call), "__gpubounds_shortcut", root, emitter->table);
    hits = LLVMBuildICmp(unit->builder, LLVMIntEQ, root, element(unit, guess, 0), "");
    Value size = choose(unit, hits, element(unit, guess, 1), word(unit, 0));
    guess = LLVMBuildInsertElement(unit->builder, guess, root, int32(unit, 0), "");
    guess = LLVMBuildInsertElement(unit->builder, guess, size, int32(unit, 1), "");
  }
  Value branch = demand(emitter, lookup.call, hits);
  replace_and_erase(lookup.call, guess);
  return branch;
}

// A variable that has the value `first` whenever the attempt starts.
static Value build_state(Emitter *emitter, const Region *region, Value first) {
  Value variable = build_variable(emitter->unit, emitter->function, LLVMTypeOf(first));
  build_after(emitter->unit, region->passes);
  store(emitter->unit, first, variable);
  return variable;
}

// `branch` is one that every iteration passes.
static void count_iterations(Emitter *emitter, const Region *region, Value branch) {
  Unit *unit = emitter->unit;
  Value ticks = build_state(emitter, region, int32(unit, ITERATION_LIMIT));
  build_before(unit, branch);
  Value left = minus(unit, load(unit, unit->i32, ticks), int32(unit, 1));
  store(unit, left, ticks);
  LLVMSetCondition(branch, both(unit, LLVMGetCondition(branch), is_nonzero(unit, left)));
}

// The guard then only skips its access, which needs no branch.
static void note_failure(Unit *unit, Value guard, Value is_sound) {
  build_before(unit, guard);
  store(unit, both(unit, load(unit, unit->i1, is_sound), LLVMGetCondition(guard)), is_sound);
  Block usual = LLVMGetSuccessor(guard, 0);
  Block *sides = predecessors_of(LLVMGetSuccessor(LLVMGetBasicBlockTerminator(usual), 0));
  LLVMSetSuccessor(guard, 1, shim_split_block(LLVMGetBasicBlockTerminator(sides[sides[0] == usual])));
  arrfree(sides);
}

static void retry_unless(Unit *unit, Value position, Value condition, Block retry) {
  LLVMSetSuccessor(LLVMGetBasicBlockTerminator(build_fork(unit, position, condition).from), 1, retry);
}

static void test_on_leaving(Unit *unit, const Loop *loop, Value branch, Value is_sound, Block retry) {
  for (unsigned side = 0; side < LLVMGetNumSuccessors(branch); ++side) {
    Block exit = LLVMGetSuccessor(branch, side);
    if (shim_loop_contains(loop, exit)) continue;
    Value onward = LLVMGetBasicBlockTerminator(shim_gather_edges(&(Block){block_of(branch)}, 1, exit));
    build_before(unit, onward);
    retry_unless(unit, onward, load(unit, unit->i1, is_sound), retry);
  }
}

// A branch between loads would keep those of several iterations from overlapping, so failures wait for the
// loop's end. Returns the variable that says there were none.
static Value test_at_exits(Emitter *emitter, const Region *region, const Loop *loop, Block retry) {
  Unit *unit = emitter->unit;
  Value is_sound = build_state(emitter, region, LLVMConstAllOnes(unit->i1));
  unsigned count = 0;
  const Block *blocks = shim_loop_blocks(loop, &count);
  for (unsigned i = 0; i < count; ++i)
    test_on_leaving(unit, loop, LLVMGetBasicBlockTerminator(blocks[i]), is_sound, retry);
  // Where the lookups miss, they mostly do so from the start.
  Value is_later = build_state(emitter, region, LLVMConstNull(unit->i1));
  Value onward = LLVMGetBasicBlockTerminator(shim_loop_latch(loop));
  build_before(unit, onward);
  retry_unless(unit, onward, either(unit, load(unit, unit->i1, is_sound), load(unit, unit->i1, is_later)),
               retry);
  build_before(unit, onward);
  store(unit, LLVMConstAllOnes(unit->i1), is_later);
  return is_sound;
}

void make_attempt(Emitter *emitter, const Region *region, const Flow *flow, Block retry) {
  Unit *unit = emitter->unit;
  const Loop *loop = shim_loop_of(flow, region->header);
  Block latch = shim_loop_latch(loop);
  Value *body = instructions_in(loop);
  Value *branches = NULL;
  Value regular = NULL;
  FOR_EACH(instruction, body) {
    if (!is_marked_likely(unit, *instruction)) continue;
    arrput(branches, *instruction);
    if (!regular && shim_dominates(flow, block_of(*instruction), latch)) regular = *instruction;
  }
  Value is_sound = region->is_open ? NULL : test_at_exits(emitter, region, loop, retry);
  if (region->is_open && !regular) {
    regular = demand(emitter, LLVMGetBasicBlockTerminator(latch), LLVMConstAllOnes(unit->i1));
    arrput(branches, regular);
  }
  if (region->is_open) count_iterations(emitter, region, regular);
  FOR_EACH(instruction, body) {
    const Lookup *lookup = memo_get(&emitter->lookups, KEY(*instruction));
    if (lookup && (lookup->likely || !region->is_open)) arrput(branches, hasten_lookup(emitter, *lookup));
  }
  FOR_EACH(branch, branches)
    if (is_sound && memo_has(&emitter->guards, KEY(*branch)))
      note_failure(unit, *branch, is_sound);
    else
      LLVMSetSuccessor(*branch, 1, retry);
  arrfree(branches);
  arrfree(body);
}
