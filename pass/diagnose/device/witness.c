#include "witness.h"

#include "certainty.h"
#include "symbolic/ranges.h"
#include "symbolic/recurrences.h"

// A search ends after this many executions that it could neither rule out nor confirm.
enum { DOUBT_LIMIT = 6 };
enum { UNKNOWN_SPREAD = 1 << 24 }; // More bytes than the threads of a block account for.
// Of a loop without a known end, it tries the iterations before a doubling `int` would overflow.
enum { ENDLESS = 1 << 30, LAST_OF_ENDLESS = 24 };

typedef enum { VERDICT_SAFE, VERDICT_OPEN, VERDICT_UNKNOWN_OBJECT, VERDICT_FAULT } Verdict;

typedef struct Search {
  Inquiry *inquiry;
  const Access *access;
  Finding *finding;
  Verdict (*judge)(struct Search *search, Trial *trial);
  int doubts;
} Search;

bool inquiry_create(Setting *setting, Value marker, Inquiry *inquiry) {
  const Flow *flow = setting->analysis->flow;
  int count = (int)shim_loop_depth(flow, block_of(marker));
  *inquiry = (Inquiry){.setting = setting, .marker = marker, .loop_count = count, .first_chosen = count};
  if (count > LOOP_LIMIT) return false;
  for (const Loop *loop = shim_loop_of(flow, block_of(marker)); loop; loop = shim_parent_loop(loop))
    inquiry->loops[--count] = loop;
  return true;
}

// A witness must be among the threads that certainly exist.
Box whole_box(Inquiry *inquiry) {
  Setting *setting = inquiry->setting;
  Analysis *analysis = setting->analysis;
  Box box = with_counter((Box){0}, 0, RANGE_NATURAL);
  for (int slot = 0; slot < PLAN_DYNAMIC_SHARED; ++slot) {
    Range count = range_in_setting(setting, slot);
    box.of[BLOCK_INDEX + slot] = (Range){0, (inquiry->chooses_thread ? count.lo : count.hi) - 1};
  }
  for (int i = inquiry->first_chosen; i < inquiry->loop_count; ++i) {
    Node counter = bound(analysis, counter_of(analysis, inquiry->loops[i]),
                         guard_of_block(analysis, block_of(inquiry->marker)));
    int64_t last = range_in_setting(setting, counter).hi;
    box.of[i] = (Range){0, last < 0 ? 0 : last < ENDLESS ? last : LAST_OF_ENDLESS};
  }
  return box;
}

static bool is_chosen(const Inquiry *inquiry, int variable) {
  return variable < LOOP_LIMIT ? variable >= inquiry->first_chosen && variable < inquiry->loop_count
                               : inquiry->chooses_thread;
}

static Box corner_of(const Inquiry *inquiry, Box box) {
  for (int i = 0; i < VARIABLE_COUNT; ++i)
    if (is_chosen(inquiry, i)) box.of[i].hi = box.of[i].lo;
  return box;
}

static Verdict judge_number(Search *search, Trial *trial, Known address) {
  Value root = search->access->object.root;
  Known origin = root ? value_in_trial(trial, root) : address;
  if (!is_single_number(origin)) return VERDICT_UNKNOWN_OBJECT;
  search->finding->kind =
      (uint64_t)origin.range.lo < NULL_PAGE_SIZE ? FAULT_NULL_POINTER : FAULT_WILD_POINTER;
  search->finding->pointee = (Pointee){.kind = OBJECT_UNKNOWN};
  return VERDICT_FAULT;
}

static Verdict judge_bounds(Search *search, Trial *trial) {
  Finding *finding = search->finding;
  Known address = value_in_trial(trial, search->access->marker);
  Range width = value_in_trial(trial, search->access->shape.width).range;
  if (!width.lo && !width.hi) return VERDICT_SAFE;
  finding->offset = address.range;
  finding->width = width.lo;
  if (!address.base) return width.lo > 0 ? judge_number(search, trial, address) : VERDICT_OPEN;
  if (!find_pointee(search->inquiry->setting, address.base, &finding->pointee)) return VERDICT_UNKNOWN_OBJECT;
  int64_t size = finding->pointee.size;
  finding->kind = finding->pointee.release ? FAULT_USE_AFTER_FREE : FAULT_OUT_OF_BOUNDS;
  if (finding->pointee.release) return width.lo > 0 ? VERDICT_FAULT : VERDICT_OPEN;
  if (always_leaves(address.range, width.lo, size)) return VERDICT_FAULT;
  bool ends_inside = size == UNKNOWN_SIZE || (width.lo >= 0 && address.range.hi <= size - width.hi);
  return address.range.lo >= 0 && ends_inside ? VERDICT_SAFE : VERDICT_OPEN;
}

// Every object starts at a multiple of what its accesses need.
static Verdict judge_alignment(Search *search, Trial *trial) {
  Finding *finding = search->finding;
  Known address = value_in_trial(trial, search->access->marker);
  finding->kind = FAULT_MISALIGNED;
  finding->offset = address.range;
  finding->width = value_in_trial(trial, search->access->shape.width).range.lo;
  bool is_fault = address.base && range_is_single(address.range) && finding->width > 0 &&
                  address.range.lo % search->access->shape.alignment &&
                  find_pointee(search->inquiry->setting, address.base, &finding->pointee);
  return is_fault ? VERDICT_FAULT : VERDICT_SAFE;
}

static Witness witness_at(const Inquiry *inquiry, Box box, unsigned read_variables) {
  Witness witness = {.has_thread = inquiry->chooses_thread};
  for (int axis = 0; axis < 3; ++axis) {
    witness.block[axis] = box.of[BLOCK_INDEX + axis].lo;
    witness.thread[axis] = box.of[THREAD_INDEX + axis].lo;
  }
  int innermost = inquiry->loop_count - 1;
  if (innermost >= inquiry->first_chosen && read_variables >> innermost & 1)
    witness.iteration = box.of[innermost].lo + 1;
  return witness;
}

static bool confirm(Search *search, Box box) {
  Inquiry *inquiry = search->inquiry;
  Trial trial = trial_create(inquiry, corner_of(inquiry, box));
  inquiry->read_variables = 0;
  bool is_fault = search->judge(search, &trial) == VERDICT_FAULT;
  search->finding->witness = witness_at(inquiry, box, inquiry->read_variables);
  is_fault = is_fault && must_reach_access(&trial) && inquiry->effort >= 0;
  trial_destroy(&trial);
  return is_fault;
}

// How far one variable moves the address by itself.
static uint64_t influence_of(Inquiry *inquiry, Box box, int variable) {
  Box line = corner_of(inquiry, box);
  line.of[variable] = box.of[variable];
  Trial trial = trial_create(inquiry, line);
  Known address = value_in_trial(&trial, inquiry->marker);
  trial_destroy(&trial);
  return (uint64_t)address.range.hi - (uint64_t)address.range.lo;
}

// The variable whose halves differ most, or -1 if none matters.
static int variable_to_split(Inquiry *inquiry, Box box, unsigned in_address, unsigned in_guards) {
  int best = -1;
  uint64_t greatest = 0;
  for (int i = 0; i < VARIABLE_COUNT; ++i) {
    if (!is_chosen(inquiry, i) || range_is_single(box.of[i]) || !((in_address | in_guards) >> i & 1))
      continue;
    uint64_t influence = in_address >> i & 1 ? influence_of(inquiry, box, i) : 0;
    if (best < 0 || influence > greatest) best = i, greatest = influence;
  }
  return best;
}

// Intervals rule out what they can, and the rest is halved until single executions are left.
static bool explore(Search *search, Box box) {
  Inquiry *inquiry = search->inquiry;
  if (search->doubts >= DOUBT_LIMIT || inquiry->effort < 0) return false;
  Trial trial = trial_create(inquiry, box);
  inquiry->read_variables = 0;
  Verdict verdict = search->judge(search, &trial);
  unsigned in_address = inquiry->read_variables;
  bool is_open = verdict != VERDICT_SAFE && may_reach(&trial, block_of(inquiry->marker));
  trial_destroy(&trial);
  if (!is_open) return false;
  int variable = variable_to_split(inquiry, box, in_address, inquiry->read_variables);
  if ((verdict == VERDICT_FAULT || variable < 0) && confirm(search, box)) return true;
  if (variable < 0) {
    ++search->doubts;
    return false;
  }
  Range whole = box.of[variable];
  Box upper = box;
  box.of[variable].hi = whole.lo + (whole.hi - whole.lo) / 2;
  upper.of[variable].lo = box.of[variable].hi + 1;
  return explore(search, box) || explore(search, upper);
}

bool find_faulty_address(Inquiry *inquiry, const Access *access, Finding *finding) {
  Search search = {inquiry, access, finding, judge_bounds, 0};
  Box box = whole_box(inquiry);
  // An address that rests on something unknown stays so, however small the box.
  Trial first = trial_create(inquiry, corner_of(inquiry, box));
  Verdict verdict = judge_bounds(&search, &first);
  uint64_t spread = (uint64_t)finding->offset.hi - (uint64_t)finding->offset.lo;
  bool is_known = verdict == VERDICT_FAULT || (verdict != VERDICT_UNKNOWN_OBJECT && spread < UNKNOWN_SPREAD);
  trial_destroy(&first);
  if (!is_known) return false;
  if (explore(&search, box)) return true;
  // The search gives up from below, but most overruns are in the last iteration.
  for (int i = inquiry->first_chosen; i < inquiry->loop_count; ++i) box.of[i].lo = box.of[i].hi;
  return search.doubts >= DOUBT_LIMIT && confirm(&search, box);
}

// Intervals say nothing of alignment, but a sum is aligned if its start and each of its steps are.
bool find_misaligned_address(Inquiry *inquiry, const Access *access, Finding *finding) {
  Search search = {inquiry, access, finding, judge_alignment, 0};
  Box box = whole_box(inquiry);
  Box inner = box;
  if (confirm(&search, box)) return true;
  for (int i = VARIABLE_COUNT - 1; i >= 0; --i) {
    if (!is_chosen(inquiry, i) || range_is_single(box.of[i])) continue;
    Box next = box;
    next.of[i].lo = inner.of[i].lo = 1;
    if (confirm(&search, next) || confirm(&search, inner)) return true;
  }
  return false;
}
