#include "versioning.h"

#include "affine.h"
#include "bounds.h"
#include "comparisons.h"
#include "ir/loops.h"
#include "normalize/accesses.h"
#include "normalize/pointers.h"

// A branch costs about as much as two checks that need none. A run's length is in accesses.
enum { RUN_WORTH = 3, RUN_LENGTH_LIMIT = 64, FIELD_REACH = 1 << 16 };
// What a function's copies may hold in all, in instructions. Each region costs a few more.
enum { GROWTH_LIMIT = 3000, REGION_COST = 60 };

Value region_test_of(Form *form, const Access *access) { return memo_get(&form->region_tests, KEY(access)); }

// Returns a new map from their markers to the accesses that a test could yet stand for.
static Memo find_candidates(Form *form) {
  Memo candidates = NULL;
  FOR_EACH(access, form->accesses)
    if (access->object.property != PROPERTY_LIFETIME && LLVMIsAConstantInt(access->shape.width) &&
        !region_test_of(form, access))
      memo_set(&candidates, KEY(access->marker), access);
  return candidates;
}

static bool may_grow(const Form *form, size_t size) {
  return form->growth + size + REGION_COST <= GROWTH_LIMIT;
}

static void add_region(Form *form, Region region, size_t size, const Access **accesses) {
  // The test may rest on values that the program would not have computed.
  region.passes = LLVMBuildFreeze(form->unit->builder, region.passes, "");
  FOR_EACH(access, accesses) memo_set(&form->region_tests, KEY(*access), region.passes);
  arrput(form->regions, region);
  form->growth += size + REGION_COST;
}

// Whether `access` passes its checks while the counter is `count`. It is built before `position`.
static Value build_condition_at(Form *form, Affine *affine, Access access, Value count, Value position) {
  Unit *unit = form->unit;
  Value is_exact = LLVMConstAllOnes(unit->i1);
  build_before(unit, position);
  access.condition = NULL; // The test has to hold whether or not the access happens.
  access.marker = build_at_count(affine, access.marker, count, &is_exact);
  access.subscript.index = build_at_count(affine, access.subscript.index, count, &is_exact);
  FOR_CHECKS(check, &access) check->root = build_at_count(affine, check->root, count, &is_exact);
  Value passes = build_condition(form, &access);
  build_before(unit, position);
  return both(unit, is_exact, passes);
}

// The last count at which the body runs. For a step that is not a constant, the greatest that passes the
// test.
static Value build_last_count(Affine *affine, InductionVariable induction, Value *is_exact) {
  Unit *unit = affine->invariance.roots->unit;
  Type type = LLVMTypeOf(induction.counter);
  Value step = rematerialize(&affine->invariance, induction.step);
  Value limit = narrow_exactly(unit, rematerialize(&affine->invariance, induction.limit), type, is_exact);
  if (induction.is_unsigned)
    *is_exact = both(unit, *is_exact, is_natural(unit, either(unit, induction.first, limit)));
  *is_exact = both(unit, *is_exact, is_natural(unit, step));
  Value last = minus(unit, limit, LLVMConstInt(type, !induction.includes_limit, false));
  if (LLVMIsAConstantInt(step) && !LLVMIsNull(step))
    last = minus(unit, last, LLVMBuildURem(unit->builder, minus(unit, last, induction.first), step, ""));
  build_exactly(unit, "sadd", last, step, is_exact);
  return last;
}

static bool can_be_tested(Affine *affine, const Loop *loop, const Access *access) {
  BasicBlock block = block_of(access->marker);
  // An access that some iterations leave out would often fail the test in a correct program.
  if (!is_affine(affine, access->marker) ||
      !shim_dominates(affine->invariance.roots->flow, block, shim_loop_latch(loop)))
    return false;
  // The header also runs with a count past the last. Alignment at both ends says nothing of the middle.
  return is_invariant(&affine->invariance, access->marker) ||
         (block != shim_loop_header(loop) && access->keeps_alignment);
}

static Value build_loop_test(Form *form, Affine *affine, const Loop *loop, InductionVariable induction,
                             const Access **accesses) {
  Unit *unit = form->unit;
  Value position = LLVMGetBasicBlockTerminator(shim_loop_entrance(loop));
  build_before(unit, position);
  Value passes = LLVMConstAllOnes(unit->i1);
  Value last = NULL;
  FOR_EACH(access, accesses) {
    passes = both(unit, passes, build_condition_at(form, affine, **access, induction.first, position));
    if (is_invariant(&affine->invariance, (*access)->marker)) continue;
    if (!last) last = build_last_count(affine, induction, &passes);
    passes = both(unit, passes, build_condition_at(form, affine, **access, last, position));
  }
  return passes;
}

// Returns a new array of its instructions, or null if the loop cannot be copied.
static Value *body_to_copy(const Form *form, const Loop *loop) {
  Value *body = shim_is_innermost(loop) && shim_loop_latch(loop) && shim_loop_entrance(loop)
                    ? instructions_in(loop)
                    : NULL;
  bool can_copy = may_grow(form, arrlenu(body));
  FOR_EACH(instruction, body) can_copy &= concerns_one_thread(*instruction);
  if (!can_copy) arrfree(body);
  return body;
}

static void version_loop(Form *form, Memo *candidates, const Loop *loop) {
  Value *body = body_to_copy(form, loop);
  if (!body) return;
  Affine affine = affine_create(form->roots);
  add_instructions(&affine.invariance, body);
  InductionVariable induction = {0};
  if (match_induction_variable(loop, &induction) && LLVMGetIntTypeWidth(LLVMTypeOf(induction.limit)) <= 64 &&
      is_invariant(&affine.invariance, induction.limit) && is_invariant(&affine.invariance, induction.step))
    affine.counter = induction.counter;
  const Access **accesses = NULL;
  FOR_EACH(instruction, body) {
    const Access *access = memo_get(candidates, KEY(*instruction));
    if (access && can_be_tested(&affine, loop, access)) arrput(accesses, access);
  }
  if (accesses)
    add_region(form,
               (Region){.passes = build_loop_test(form, &affine, loop, induction, accesses),
                        .header = shim_loop_header(loop)},
               arrlenu(body), accesses);
  arrfree(accesses);
  arrfree(body);
  affine_destroy(&affine);
}

void version_loops(Form *twin) {
  Memo candidates = find_candidates(twin);
  const Loop **loops = loops_of(twin->roots->flow, twin->function);
  FOR_EACH(loop, loops) version_loop(twin, &candidates, *loop);
  arrfree(loops);
  hmfree(candidates);
}

Region *region_of_loop(Form *twin, const Loop *loop) {
  FOR_EACH(region, twin->regions)
    if (region->header == shim_loop_header(loop)) return region;
  Value *body = body_to_copy(twin, loop);
  if (!body) return NULL;
  build_in(twin->unit, shim_loop_entrance(loop));
  add_region(twin, (Region){.passes = LLVMConstAllOnes(twin->unit->i1), .header = shim_loop_header(loop)},
             arrlenu(body), NULL);
  arrfree(body);
  return &arrlast(twin->regions);
}

static Value build_placeholder(Unit *unit, Value position) {
  build_before(unit, position);
  return LLVMBuildFreeze(unit->builder, LLVMConstNull(unit->i1), "");
}

// For fields that are reached through one loaded pointer, the first one's comparison takes in the rest.
static void join_fields(Form *form, Access *fields) {
  FOR_EACH(field, fields) {
    int64_t start = 0;
    Value base = strip_fields(form->unit, field->marker, &start);
    if (!is_checked_here(&field->object) || is_final(form, field)) continue;
    FOR_EACH(other, fields) {
      int64_t offset = 0;
      if (other == field || !is_checked_here(&other->object) ||
          strip_fields(form->unit, other->marker, &offset) != base || offset < start ||
          (uint64_t)offset - start > FIELD_REACH)
        continue;
      uint64_t width = offset - start + LLVMConstIntGetZExtValue(other->shape.width);
      if (width > LLVMConstIntGetZExtValue(field->shape.width)) field->shape.width = word(form->unit, width);
      other->object.stage = DECIDED_AT_COMPILE_TIME;
    }
  }
}

static void version_run(Form *form, Affine *affine, const Access **accesses, Value end) {
  Unit *unit = form->unit;
  unsigned worth = 0;
  size_t size = hmlenu(affine->invariance.inside);
  FOR_EACH(access, accesses) worth += is_final(form, *access) ? 1 : 2;
  if (worth < RUN_WORTH || !may_grow(form, size)) return;
  Region region = {.end = build_placeholder(unit, end),
                   .start = build_placeholder(unit, accesses[0]->marker),
                   .passes = LLVMConstAllOnes(unit->i1)};
  Access *joined = NULL;
  FOR_EACH(access, accesses) arrput(joined, **access);
  join_fields(form, joined);
  FOR_EACH(access, joined)
    if (has_check_from(access, DECIDED_ON_DEVICE))
      region.passes =
          both(unit, region.passes, build_condition_at(form, affine, *access, NULL, region.start));
  arrfree(joined);
  add_region(form, region, size, accesses);
}

// A run lasts while each address can be computed at its start. Returns the instruction after it.
static Value search_run(Form *form, Memo *candidates, Value first) {
  Affine affine = affine_create(form->roots);
  const Access **accesses = NULL;
  Value end = NULL;
  Value next = first;
  for (; !LLVMIsATerminatorInst(next) && concerns_one_thread(next); next = LLVMGetNextInstruction(next)) {
    const Access *access = memo_get(candidates, KEY(next));
    memo_add(&affine.invariance.inside, KEY(next));
    if (access && (!is_invariant(&affine.invariance, next) || arrlen(accesses) == RUN_LENGTH_LIMIT)) break;
    if (access) arrput(accesses, access);
    if (access || LLVMIsALoadInst(next) || LLVMIsAStoreInst(next) || !end || LLVMIsAAtomicRMWInst(next) ||
        LLVMIsAMemIntrinsic(next))
      end = LLVMGetNextInstruction(next);
  }
  if (accesses) version_run(form, &affine, accesses, end);
  arrfree(accesses);
  affine_destroy(&affine);
  return next == first ? LLVMGetNextInstruction(next) : next;
}

void version_runs(Form *twin) {
  Memo candidates = find_candidates(twin);
  FOR_BLOCKS(block, twin->function)
    for (Value next = LLVMGetFirstInstruction(block); next && may_grow(twin, 0);)
      next = memo_has(&candidates, KEY(next)) ? search_run(twin, &candidates, next)
                                              : LLVMGetNextInstruction(next);
  hmfree(candidates);
}
