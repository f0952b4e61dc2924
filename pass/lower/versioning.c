#include "versioning.h"

#include "bounds.h"
#include "comparisons.h"
#include "ir/loops.h"
#include "normalize/accesses.h"
#include "normalize/pointers.h"
#include "slices.h"
#include "symbolic/congruences.h"
#include "symbolic/symbols.h"
#include "symbolic/translation.h"
#include "symbolic/trip_counts.h"

// A branch costs about as much as two checks that need none. A run's length is in accesses, a loop's size in
// instructions.
enum {
  RUN_WORTH = 3,
  REGION_LIMIT = 48,
  RUN_LENGTH_LIMIT = 64,
  LOOP_SIZE_LIMIT = 2000,
  ATTEMPT_SIZE_LIMIT = 400,
  FIELD_REACH = 1 << 16
};

typedef struct {
  Emitter *emitter;
  Regions regions;
  Memo by_marker; // The accesses that a test could stand for.
} Search;

// Whether `access` passes its checks while the counter is `count`. It is built before `position`.
static Value build_trial(Emitter *emitter, Slicer *slicer, const Access *access, Value count,
                         Value position) {
  Unit *unit = emitter->unit;
  Value is_exact = LLVMConstAllOnes(unit->i1);
  Access trial = *access;
  build_before(unit, position);
  trial.marker = repeat_value(slicer, access->marker, count, &is_exact);
  trial.object.root = repeat_value(slicer, access->object.root, count, &is_exact);
  for (Check *member = trial.members; member < trial.members + MEMBER_NESTING_LIMIT; ++member)
    member->root = repeat_value(slicer, member->root, count, &is_exact);
  Value passes = build_test(emitter, &trial).passes;
  build_before(unit, position);
  return both(unit, is_exact, passes);
}

static void add_region(Search *search, Region region, const Access **accesses) {
  // The test may rest on values that the program would not have computed.
  region.passes = LLVMBuildFreeze(search->emitter->unit->builder, region.passes, "");
  FOR_EACH(access, accesses) memo_set(&search->regions.by_access, KEY(*access), region.passes);
  arrput(search->regions.all, region);
}

// The last count at which the body runs. For a step that is not a constant, the greatest that passes the
// test.
static Value build_last_count(Slicer *slicer, InductionVariable induction, Value *is_exact) {
  Unit *unit = slicer->analysis->unit;
  Type type = LLVMTypeOf(induction.counter);
  Value step = repeat_value(slicer, induction.step, NULL, is_exact);
  Value limit = narrow_exactly(unit, repeat_value(slicer, induction.limit, NULL, is_exact), type, is_exact);
  if (induction.is_unsigned)
    *is_exact = both(unit, *is_exact, is_natural(unit, either(unit, induction.first, limit)));
  *is_exact = both(unit, *is_exact, is_natural(unit, step));
  Value last = minus(unit, limit, LLVMConstInt(type, !induction.includes_limit, false));
  if (LLVMIsAConstantInt(step) && !LLVMIsNull(step))
    last = minus(unit, last, LLVMBuildURem(unit->builder, minus(unit, last, induction.first), step, ""));
  build_exactly(unit, "sadd", last, step, is_exact);
  return last;
}

static bool can_be_tried(Analysis *analysis, Slicer *slicer, const Loop *loop, const Access *access) {
  BasicBlock block = block_of(access->marker);
  Course course = course_of(slicer, access->marker);
  // An access that some iterations leave out would often fail the test in a correct program.
  if (course == COURSE_UNKNOWN || !shim_dominates(analysis->flow, block, shim_loop_latch(loop))) return false;
  if (course == COURSE_FIXED) return true;
  // The header also runs with a count past the last. Alignment at both ends says nothing of the middle.
  return block != shim_loop_header(loop) &&
         (access->alignment.stage != DECIDED_ON_DEVICE ||
          !varies_in(analysis,
                     uneven_terms(analysis, poly_of(analysis, access->marker), access->shape.alignment),
                     loop));
}

static void test_before_loop(Search *search, Slicer *slicer, const Loop *loop, InductionVariable induction,
                             const Access **accesses, Region region) {
  Unit *unit = search->emitter->unit;
  Value position = LLVMGetBasicBlockTerminator(shim_loop_entrance(loop));
  build_before(unit, position);
  Value passes = LLVMConstAllOnes(unit->i1);
  Value last = NULL;
  FOR_EACH(access, accesses) {
    passes = both(unit, passes, build_trial(search->emitter, slicer, *access, induction.first, position));
    if (course_of(slicer, (*access)->marker) == COURSE_FIXED) continue;
    if (!last) last = build_last_count(slicer, induction, &passes);
    passes = both(unit, passes, build_trial(search->emitter, slicer, *access, last, position));
  }
  region.passes = passes;
  add_region(search, region, accesses);
}

static bool only_reads(const Value *body) {
  FOR_EACH(instruction, body)
    if (!is_marker(*instruction) && shim_may_write(*instruction)) return false;
  return true;
}

static void search_loop(Search *search, const Loop *loop) {
  Slicer slicer = {.analysis = search->emitter->analysis};
  Value *body = instructions_in(loop);
  // Threads that take different copies could not meet.
  bool can_copy = arrlen(body) <= LOOP_SIZE_LIMIT && shim_loop_latch(loop) && shim_loop_entrance(loop);
  FOR_EACH(instruction, body) {
    can_copy &= concerns_one_thread(*instruction);
    memo_add(&slicer.inside, KEY(*instruction));
  }
  InductionVariable induction = {0};
  if (match_induction_variable(loop, &induction) && bits_of(induction.limit) <= 64 &&
      course_of(&slicer, induction.limit) == COURSE_FIXED &&
      course_of(&slicer, induction.step) == COURSE_FIXED)
    slicer.counter = induction.counter;
  const Access **accesses = NULL;
  bool keeps_calls = false;
  FOR_EACH(instruction, can_copy ? body : NULL) {
    const Access *access = memo_get(&search->by_marker, KEY(*instruction));
    if (access && can_be_tried(slicer.analysis, &slicer, loop, access))
      arrput(accesses, access);
    else if (access)
      keeps_calls |= !bounds_are_final(search->emitter, access->marker);
  }
  Region region = {.header = shim_loop_header(loop), .is_open = !is_counted_loop(slicer.analysis, loop)};
  region.is_attempt =
      can_copy && (region.is_open || keeps_calls) && arrlen(body) <= ATTEMPT_SIZE_LIMIT && only_reads(body);
  FOR_EACH(instruction, region.is_attempt ? body : NULL)
    memo_add(&search->regions.attempted, KEY(*instruction));
  if (accesses || region.is_attempt) test_before_loop(search, &slicer, loop, induction, accesses, region);
  arrfree(accesses);
  arrfree(body);
  slicer_destroy(&slicer);
}

static Value build_placeholder(Unit *unit, Value position) {
  build_before(unit, position);
  return LLVMBuildFreeze(unit->builder, LLVMConstNull(unit->i1), "");
}

// For fields that are reached through one loaded pointer, the first one's trial takes in the rest.
static void join_fields(Emitter *emitter, Access *trials) {
  FOR_EACH(field, trials) {
    int64_t start = 0;
    Value base = strip_fields(emitter->unit, field->marker, &start);
    if (field->object.stage != DECIDED_ON_DEVICE || bounds_are_final(emitter, field->marker)) continue;
    FOR_EACH(other, trials) {
      int64_t offset = 0;
      if (other == field || other->object.stage != DECIDED_ON_DEVICE ||
          strip_fields(emitter->unit, other->marker, &offset) != base || offset < start ||
          (uint64_t)offset - start > FIELD_REACH)
        continue;
      uint64_t width = offset - start + LLVMConstIntGetZExtValue(other->shape.width);
      if (width > LLVMConstIntGetZExtValue(field->shape.width))
        field->shape.width = word(emitter->unit, width);
      other->object.stage = DECIDED_AT_COMPILE_TIME;
    }
  }
}

static void test_before_run(Search *search, Slicer *slicer, const Access **accesses, Value end) {
  Unit *unit = search->emitter->unit;
  unsigned worth = 0;
  FOR_EACH(access, accesses) worth += bounds_are_final(search->emitter, (*access)->marker) ? 1 : 2;
  if (worth < RUN_WORTH) return;
  Region region = {.end = build_placeholder(unit, end),
                   .start = build_placeholder(unit, accesses[0]->marker),
                   .passes = LLVMConstAllOnes(unit->i1)};
  Access *trials = NULL;
  FOR_EACH(access, accesses) arrput(trials, **access);
  join_fields(search->emitter, trials);
  FOR_EACH(trial, trials)
    if (has_check_from(trial, DECIDED_ON_DEVICE))
      region.passes =
          both(unit, region.passes, build_trial(search->emitter, slicer, trial, NULL, region.start));
  arrfree(trials);
  add_region(search, region, accesses);
}

static const Access *open_access(Search *search, Value instruction) {
  const Access *access = memo_get(&search->by_marker, KEY(instruction));
  return access && !region_test_of(&search->regions, access) ? access : NULL;
}

// A run lasts while each address can be computed at its start. Returns the instruction after it.
static Value search_run(Search *search, Value first) {
  Slicer slicer = {.analysis = search->emitter->analysis};
  const Access **accesses = NULL;
  Value end = NULL;
  Value next = first;
  for (; !LLVMIsATerminatorInst(next) && concerns_one_thread(next); next = LLVMGetNextInstruction(next)) {
    const Access *access = open_access(search, next);
    memo_add(&slicer.inside, KEY(next));
    if (access && (course_of(&slicer, next) != COURSE_FIXED || arrlen(accesses) == RUN_LENGTH_LIMIT)) break;
    if (access) arrput(accesses, access);
    if (access || LLVMIsALoadInst(next) || LLVMIsAStoreInst(next) || !end || LLVMIsAAtomicRMWInst(next) ||
        LLVMIsAMemIntrinsic(next))
      end = LLVMGetNextInstruction(next);
  }
  if (accesses) test_before_run(search, &slicer, accesses, end);
  arrfree(accesses);
  slicer_destroy(&slicer);
  return next == first ? LLVMGetNextInstruction(next) : next;
}

Regions find_regions(Emitter *emitter, const Access *accesses) {
  Search search = {.emitter = emitter};
  FOR_EACH(access, accesses)
    if (has_check_from(access, emitter->first_stage) && !access->may_be_out_of_scope &&
        LLVMIsAConstantInt(access->shape.width))
      memo_set(&search.by_marker, KEY(access->marker), access);
  const Loop **loops = loops_of(emitter->analysis->flow, emitter->function);
  FOR_EACH(loop, loops)
    if (shim_is_innermost(*loop) && arrlen(search.regions.all) < REGION_LIMIT) search_loop(&search, *loop);
  FOR_BLOCKS(block, emitter->function)
    for (Value next = LLVMGetFirstInstruction(block); next && arrlen(search.regions.all) < REGION_LIMIT;)
      next = open_access(&search, next) ? search_run(&search, next) : LLVMGetNextInstruction(next);
  arrfree(loops);
  hmfree(search.by_marker);
  return search.regions;
}

Value region_test_of(Regions *regions, const Access *access) {
  return memo_get(&regions->by_access, KEY(access));
}
