#include "proof.h"

#include "common/array.h"
#include "common/subscript.h"
#include "host/blocks/provenance.h"

#include <stdlib.h>
#include <string.h>

static uint32_t first_constant(const Plan *plan) { return PLAN_LAUNCH_SLOTS + plan->argument_count; }
static uint32_t first_step(const Plan *plan) { return first_constant(plan) + plan->constant_count; }

static bool takes_table(const Plan *plan) { return plan->flags & PLAN_TWIN_TAKES_TABLE; }

static bool is_box(PlanArgument argument) { return argument.size == TENSOR_MAP_BYTES; }

// The size of a box counts as a pointer here, since the twin has to be told it exactly.
static void find_pointer_steps(Proof *proof) {
  const Plan *plan = proof->plan;
  bool *is_pointer = proof->may_have_changed =
      calloc(first_step(plan) + plan->step_count, sizeof *is_pointer);
  if (!is_pointer) abort();
  for (uint32_t i = 0; i < plan->root_count; ++i) is_pointer[plan_roots(plan)[i].pointer] = true;
  for (uint32_t i = 0; i < plan->argument_count; ++i)
    is_pointer[PLAN_LAUNCH_SLOTS + i] |= is_box(plan_arguments(plan)[i]);
  for (uint32_t i = 0; i < plan->step_count; ++i)
    if ((is_pointer[first_step(plan) + i] =
             is_pointer[plan_steps(plan)[i].a] || is_pointer[plan_steps(plan)[i].b]))
      arrput(proof->pointer_steps, i);
}

Proof proof_create(const Plan *plan) {
  Proof proof = {.plan = plan,
                 .slots = calloc(first_step(plan) + plan->step_count, sizeof(Range)),
                 .inputs = calloc(first_constant(plan), sizeof(int64_t)),
                 .bounds = calloc(plan->root_count + 1, sizeof(Bounds)),
                 .findings = calloc(plan->root_count + 1, 1)};
  if (!proof.slots || !proof.inputs || !proof.bounds || !proof.findings) abort();
  memcpy(proof.slots + first_constant(plan), plan_constants(plan), plan->constant_count * sizeof(Range));
  size_t extra_bytes = takes_table(plan) * sizeof(const Table *) + plan->subscript_count * sizeof(IndexRange);
  for (uint32_t i = 0; i < plan->root_count; ++i)
    extra_bytes += plan_roots(plan)[i].passes_bounds * sizeof(Bounds);
  for (uint32_t i = 0; i < plan->argument_count; ++i)
    extra_bytes += is_box(plan_arguments(plan)[i]) * sizeof *proof.inputs;
  proof.extra_count = extra_bytes / sizeof *proof.extra;
  proof.extra = calloc(proof.extra_count + 1, sizeof *proof.extra);
  if (!proof.extra) abort();
  find_pointer_steps(&proof);
  return proof;
}

void proof_destroy(Proof *proof) {
  free(proof->slots);
  free(proof->inputs);
  free(proof->bounds);
  free(proof->findings);
  free(proof->extra);
  free(proof->may_have_changed);
  arrfree(proof->pointer_steps);
}

void proof_set_table(Proof *proof, const Table *table) {
  if (takes_table(proof->plan)) proof->extra[0] = (uintptr_t)table;
}

static int64_t read_argument(const LaunchValues *values, PlanArgument argument, BoxFinder *find_box) {
  union {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
  } value;
  const char *bytes = (const char *)values->arguments[argument.parameter] + argument.offset;
  switch (argument.size) {
  case TENSOR_MAP_BYTES: return find_box(bytes);
  case sizeof value.i8: return *(int8_t *)memcpy(&value, bytes, sizeof value.i8);
  case sizeof value.i16: return *(int16_t *)memcpy(&value, bytes, sizeof value.i16);
  case sizeof value.i32: return *(int32_t *)memcpy(&value, bytes, sizeof value.i32);
  default: return *(int64_t *)memcpy(&value, bytes, sizeof value.i64);
  }
}

bool proof_take_launch(Proof *proof, const LaunchValues *values, BoxFinder *find_box) {
  const Plan *plan = proof->plan;
  const int64_t shape[PLAN_LAUNCH_SLOTS] = {values->grid.x,
                                            values->grid.y,
                                            values->grid.z,
                                            values->block.x,
                                            values->block.y,
                                            values->block.z,
                                            (int64_t)values->dynamic_shared};
  memcpy(proof->inputs, shape, sizeof shape);
  for (uint32_t i = 0; i < plan->argument_count; ++i)
    proof->inputs[PLAN_LAUNCH_SLOTS + i] = read_argument(values, plan_arguments(plan)[i], find_box);
  bool is_covered = proof->has_run;
  for (uint32_t slot = 0; slot < first_constant(plan); ++slot)
    is_covered &= range_contains(proof->slots[slot], range_of(proof->inputs[slot]));
  return is_covered;
}

// Takes in the value, and as much again beyond it: a loop's counter will soon be there, unless it is below
// zero.
static Range widen(Range known, int64_t value) {
  Range both = range_apply(RANGE_HULL, known, range_of(value));
  Range spread = range_apply(RANGE_SUBTRACT, both, both);
  Range wide = range_apply(RANGE_ADD, both, value > known.hi ? (Range){0, spread.hi} : (Range){spread.lo, 0});
  return both.lo >= 0 ? range_apply(RANGE_MEET, wide, RANGE_NATURAL) : wide;
}

// Another pointer mostly has the same alignment, and then nothing that follows from that changes.
static void rerun_pointer_steps(Proof *proof) {
  FOR_EACH(index, proof->pointer_steps) {
    RangeStep step = plan_steps(proof->plan)[*index];
    uint32_t slot = first_step(proof->plan) + *index;
    Range old = proof->slots[slot];
    if (proof->may_have_changed[step.a] || proof->may_have_changed[step.b])
      range_run(&step, 1, proof->slots, slot);
    proof->may_have_changed[slot] = memcmp(&old, &proof->slots[slot], sizeof old) != 0;
  }
}

// The plan holds for every launch within its slots, so one run can serve a whole loop of launches.
static void run_plan(Proof *proof, bool may_widen) {
  const Plan *plan = proof->plan;
  bool runs_all = !proof->has_run;
  for (uint32_t slot = 0; slot < first_constant(plan); ++slot) {
    Range *known = &proof->slots[slot];
    Range given = range_of(proof->inputs[slot]);
    if (range_contains(*known, given) && (may_widen || known->lo == known->hi)) continue;
    runs_all |= !proof->may_have_changed[slot];
    *known = may_widen && !proof->may_have_changed[slot] ? widen(*known, given.lo) : given;
  }
  proof->is_widened = may_widen && (proof->is_widened || runs_all);
  proof->has_run = true;
  if (runs_all)
    range_run(plan_steps(plan), plan->step_count, proof->slots, first_step(plan));
  else
    rerun_pointer_steps(proof);
}

// A root of the launch, and the object that it is taken to belong to.
typedef struct {
  uint64_t pointer;
  OriginKind origin;
  Object home;
} Root;

static bool is_certain(Root root) { return root.origin == ORIGIN_IN_PLACE || root.origin == ORIGIN_ANCHORED; }

// A launch that uses the root in the block where it lies has shown which block is meant.
static Root resolve_root(uint64_t pointer, Range span, ObjectFinder *find, void *data) {
  if (pointer < NULL_PAGE_SIZE) return (Root){pointer, ORIGIN_IN_PLACE, NO_OBJECT};
  Root root = {pointer, .home = find(pointer, data)};
  bool is_start = root.home.base == pointer && !may_have_note(pointer);
  Origin origin = is_start ? (Origin){ORIGIN_IN_PLACE, pointer} : origin_of(pointer);
  root.origin = origin.kind;
  if (origin.home != pointer) root.home = find(origin.home, data);
  if (root.origin == ORIGIN_UNKNOWN && !range_is_empty(span) && range_is_bounded(span) &&
      object_owns(root.home, pointer) && object_holds(root.home, pointer + span.lo, 1))
    root.origin = ORIGIN_IN_PLACE;
  return root;
}

static bool span_fits(Root root, Range span, ObjectFinder *find, void *data) {
  if (range_is_empty(span)) return true;
  if (!range_is_bounded(span) || root.pointer < NULL_PAGE_SIZE) return false;
  uint64_t start = root.pointer + span.lo;
  uint64_t width = (uint64_t)span.hi - span.lo + 1;
  if (object_is_known(root.home) && object_holds(root.home, start, width)) return object_is_live(root.home);
  if (root.origin == ORIGIN_ANCHORED) return false;
  Object target = find(start, data);
  return object_is_live(target) && object_holds(target, start, width) &&
         (root.origin == ORIGIN_DOUBTED || root_may_reach(root.pointer, root.home, target) ||
          (!is_certain(root) && root_may_be_displaced(root.pointer, root.home, target)));
}

// Widens the bounds over a touching object that the root may belong to instead.
static void join_neighbour(uint64_t root, Object around, Object neighbour, Bounds *bounds) {
  if (!object_is_live(neighbour) || !root_may_reach(root, around, neighbour)) return;
  if (neighbour.base + neighbour.size == bounds->base)
    bounds->base = neighbour.base;
  else if (neighbour.base != bounds->base + bounds->size)
    return;
  bounds->size += neighbour.size;
}

// The twin cannot ask the table, so its bounds must hold exactly what the root may reach.
static bool find_bounds(Root root, Bounds *bounds) {
  Object home = root.pointer < NULL_PAGE_SIZE ? (Object){.kind = OBJECT_NULL} : root.home;
  bool is_anchored = root.origin == ORIGIN_ANCHORED && object_is_known(home);
  if (home.kind != OBJECT_NULL && !is_anchored &&
      (!object_owns(home, root.pointer) || home.kind == OBJECT_WILD))
    return false;
  *bounds = (Bounds){home.base, object_is_live(home) ? home.size : 0, origin_tag(home.kind, SPACE_GLOBAL)};
  if (is_anchored) return true;
  if (!object_is_live(home)) return home.kind == OBJECT_NULL || object_is_padded(home);
  if (root.pointer == home.base)
    join_neighbour(root.pointer, home, known_object_at(root.pointer - 1), bounds);
  else if (!object_is_padded(home) && home.limit - root.pointer <= DISPLACEMENT_LIMIT)
    join_neighbour(root.pointer, home, known_object_at(home.limit), bounds);
  return true;
}

static bool fill_extra_parameters(Proof *proof) {
  const Plan *plan = proof->plan;
  void *next = proof->extra + takes_table(plan);
  for (uint32_t i = 0; i < plan->argument_count; ++i)
    if (is_box(plan_arguments(plan)[i]))
      next = mempcpy(next, &proof->inputs[PLAN_LAUNCH_SLOTS + i], sizeof *proof->inputs);
  for (uint32_t i = 0; i < plan->root_count; ++i)
    if (plan_roots(plan)[i].passes_bounds) next = mempcpy(next, &proof->bounds[i], sizeof(Bounds));
  for (const PlanSubscript *subscript = plan_subscripts(plan);
       subscript < plan_subscripts(plan) + plan->subscript_count; ++subscript) {
    const PlanRoot *root = &plan_roots(plan)[subscript->root];
    Bounds bounds = proof->bounds[subscript->root];
    IndexRange range =
        indices_inside(*subscript, (int64_t)(bounds.base - root_pointer(proof, root)), bounds.size);
    if (!count_fits(*subscript, range) && !range_is_empty(proof->slots[root->reach])) return false;
    next = mempcpy(next, &range, sizeof range);
  }
  return true;
}

static bool root_is_safe(Proof *proof, uint32_t index, ObjectFinder *find, void *data) {
  const PlanRoot *planned = &plan_roots(proof->plan)[index];
  Bounds *bounds = &proof->bounds[index];
  // With no bounds at all, an access that the plan rules out would still be dropped and reported.
  *bounds = (Bounds){.origin = origin_tag(OBJECT_WILD, SPACE_GLOBAL)};
  proof->findings[index] = 0;
  if (!root_is_used(proof, planned)) return true;
  Range span = proof->slots[planned->span];
  Root root = resolve_root(root_pointer(proof, planned), span, find, data);
  bool fits = span_fits(root, span, find, data);
  if (!fits && root.origin == ORIGIN_IN_PLACE) proof->findings[index] = ROOT_LEAVES_BLOCK;
  if (!planned->passes_bounds) return fits;
  if (!find_bounds(root, bounds)) return false;
  if (!is_certain(root)) {
    if (root.origin == ORIGIN_UNKNOWN) proof->findings[index] = ROOT_IS_DOUBTFUL;
    return false;
  }
  // A pointer read from there may inherit these bounds, so they must be those of one object.
  return fits && (!takes_table(proof->plan) || bounds->size <= root.home.size);
}

static bool slots_are_safe(Proof *proof, ObjectFinder *find, void *data) {
  bool holds = range_contains(RANGE_ZERO, proof->slots[proof->plan->verdict]);
  for (uint32_t i = 0; i < proof->plan->root_count; ++i) holds &= root_is_safe(proof, i, find, data);
  return holds && fill_extra_parameters(proof);
}

bool proof_holds(Proof *proof, ObjectFinder *find, void *data) {
  enum { SETBACK_LIMIT = 8 };
  run_plan(proof, proof->has_run && !proof->must_be_exact && !proof->pause);
  proof->pause -= proof->pause > 0;
  bool holds = slots_are_safe(proof, find, data);
  if (!proof->is_widened) return holds;
  if (holds) {
    proof->setbacks -= proof->setbacks > 0;
    return true;
  }
  proof->setbacks += proof->setbacks < SETBACK_LIMIT;
  proof->pause = (1U << proof->setbacks) / 4;
  run_plan(proof, false);
  return slots_are_safe(proof, find, data);
}
