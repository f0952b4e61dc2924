#include "table.h"

#include "ir/locations.h"
#include "normalize/pointers.h"
#include "profitability.h"
#include "symbolic/congruences.h"
#include "symbolic/ranges.h"
#include "symbolic/recurrences.h"
#include "symbolic/translation.h"

#include <llvm-c/DebugInfo.h>

enum { EFFORT_PER_ACCESS = 500 };
// Without checks to spare, a proof only saves the warnings a search.
enum { EFFORT_PER_WARNED_ACCESS = 100 };

static Range known(const Analysis *analysis, Node node) {
  return range_in_any_launch(&analysis->program, node);
}

// A proof that fails sends the whole launch to the checked entry, so a doubtful one is not attempted.
static Stage stage_of(const Analysis *analysis, Node verdict, bool is_promising) {
  if (range_contains(RANGE_ZERO, known(analysis, verdict))) return DECIDED_AT_COMPILE_TIME;
  bool can_change = analysis->program.nodes[verdict].kind != NODE_CONSTANT;
  return is_kernel(analysis->function) && is_promising && can_change ? DECIDED_AT_LAUNCH : DECIDED_ON_DEVICE;
}

static Node span_of(Analysis *analysis, const Access *access, Poly offset, const Guard *guard) {
  Poly last = sum(analysis, offset,
                  sum(analysis, unsigned_poly_of(analysis, access->shape.width), number(analysis, -1)));
  return apply(analysis, RANGE_HULL, bound(analysis, offset, guard), bound(analysis, last, guard));
}

static Check decide_bounds(Analysis *analysis, const Access *access, Value root, const Guard *guard) {
  Check check = {.stage = DECIDED_ON_DEVICE, .root = root};
  RootKind kind = root_kind(analysis->roots, root);
  uint64_t size = kind == ROOT_MEMBER ? member_size(root) : 0;
  if (kind == ROOT_LOADED || kind == ROOT_CONSTANT ||
      (kind == ROOT_VARIABLE && !variable_size(analysis->unit, root, &size)))
    return check;

  Poly offset = check.offset = offset_from(analysis, access->marker, root);
  Node span = span_of(analysis, access, offset, guard);
  bool is_promising = node_is_predictable(&analysis->program, span) && !has_unread_guard(offset, guard);
  check.is_doubtful = is_doubtful(offset, guard) || analysis->program.nodes[span].is_hopeful;
  check.span = where_reached(analysis, span, guard);
  if (kind == ROOT_ARGUMENT) {
    check.verdict = constant(analysis, RANGE_ZERO);
    if (is_promising && !is_under_flag(guard) && !rests_on_loaded_limit(offset, guard))
      check.stage = DECIDED_AT_LAUNCH;
    if (range_is_empty(known(analysis, check.span))) check.stage = DECIDED_AT_COMPILE_TIME;
    return check;
  }
  if (kind == ROOT_DYNAMIC_SHARED) {
    Node past_end = apply(analysis, RANGE_SUBTRACT, check.span, PLAN_DYNAMIC_SHARED);
    check.verdict = apply(analysis, RANGE_HULL, require(analysis, check.span, RANGE_NATURAL),
                          require(analysis, past_end, (Range){INT64_MIN, -1}));
  } else {
    check.verdict = require(analysis, check.span, (Range){0, (int64_t)size - 1});
  }
  check.stage = stage_of(analysis, check.verdict, is_promising);
  return check;
}

static bool are_all_arguments(Analysis *analysis, Value pointer) {
  Value *roots = roots_of(pointer, false);
  bool are_arguments = roots;
  FOR_EACH(root, roots) are_arguments &= root_kind(analysis->roots, *root) == ROOT_ARGUMENT;
  arrfree(roots);
  return are_arguments;
}

// For a pointer that starts as `c ? a + i : b + j`, one span has to fit each of the arguments.
static Check decide_merged_bounds(Analysis *analysis, const Access *access, const Guard *guard) {
  Check check = {.stage = DECIDED_ON_DEVICE};
  Value merge = merge_behind(analysis, access->marker);
  if (!merge || !are_all_arguments(analysis, merge)) return check;
  Node starts = constant(analysis, RANGE_EMPTY);
  for (unsigned i = 0; i < LLVMCountIncoming(merge); ++i) {
    Value incoming = LLVMGetIncomingValue(merge, i);
    Value root = single_root(analysis->roots, incoming);
    if (!root || LLVMIsUndef(root)) return check;
    const Guard *edge = guard_of_edge(analysis, LLVMGetIncomingBlock(merge, i), block_of(merge));
    starts =
        apply(analysis, RANGE_HULL, starts,
              where_reached(analysis, bound(analysis, offset_from(analysis, incoming, root), edge), edge));
  }
  Node span = apply(analysis, RANGE_ADD, starts,
                    span_of(analysis, access, offset_from(analysis, access->marker, merge), guard));
  if (!node_is_predictable(&analysis->program, span)) return check;
  return (Check){.stage = DECIDED_AT_LAUNCH,
                 .is_doubtful = true,
                 .span = where_reached(analysis, span, guard),
                 .verdict = constant(analysis, RANGE_ZERO)};
}

static Check decide_alignment(Analysis *analysis, const Access *access, const Guard *guard) {
  Value root = access->object.root;
  Check check = {.stage = DECIDED_AT_COMPILE_TIME, .root = root};
  if (access->shape.alignment == 1) return check;
  RootKind kind = root                                        ? root_kind(analysis->roots, root)
                  : access->object.stage == DECIDED_AT_LAUNCH ? ROOT_ARGUMENT
                                                              : ROOT_LOADED;
  if (kind == ROOT_LOADED) return (Check){.stage = DECIDED_ON_DEVICE, .root = root};
  bool is_object = kind == ROOT_VARIABLE || kind == ROOT_DYNAMIC_SHARED;
  Poly address = is_object ? offset_from(analysis, access->marker, root) : poly_of(analysis, access->marker);
  Misalignment misalignment = misalignment_of(analysis, address, access->shape.alignment);
  check.verdict = where_reached(analysis, misalignment.node, guard);
  check.stage = stage_of(analysis, check.verdict,
                         !misalignment.depends_on_thread &&
                             !tests_alignment(analysis, address, access->shape.alignment, guard));
  return check;
}

static void inspect_roots(Access *access) {
  Value *roots = roots_of(access->marker, false);
  FOR_EACH(root, roots) {
    align_variable(*root, is_dynamic_shared(*root) ? DYNAMIC_SHARED_ALIGNMENT : access->shape.alignment);
    access->may_be_out_of_scope |= may_be_out_of_scope(*root, access->marker);
  }
  arrfree(roots);
}

static Access decide(Analysis *analysis, Value marker, unsigned position) {
  Access access = {.marker = marker,
                   .shape = access_shape(marker),
                   .position = position,
                   .loop_depth = shim_loop_depth(analysis->flow, block_of(marker)),
                   .is_exempt = is_exempt(analysis->unit, LLVMInstructionGetDebugLoc(marker))};
  if (LLVMIsNull(access.shape.width) || access.is_exempt) return access;
  long share = analysis->unit->compiler->only_warns ? EFFORT_PER_WARNED_ACCESS : EFFORT_PER_ACCESS;
  analysis->effort = (analysis->effort > 0 ? analysis->effort : 0) + share;
  const Guard *guard = access.guard = guard_of_block(analysis, block_of(marker));
  access.reach = where_reached(analysis, constant(analysis, RANGE_ZERO), guard);
  inspect_roots(&access);
  Value root = single_root(analysis->roots, marker);
  access.object =
      root ? decide_bounds(analysis, &access, root, guard) : decide_merged_bounds(analysis, &access, guard);
  if (access.may_be_out_of_scope) access.object.stage = DECIDED_ON_DEVICE;
  access.alignment = decide_alignment(analysis, &access, guard);
  access.alignment.property = PROPERTY_ALIGNMENT;
  Value member = enclosing_member(analysis->roots, marker);
  for (int i = 0; member && i < MEMBER_NESTING_LIMIT; ++i, member = enclosing_member(analysis->roots, member))
    access.members[i] = decide_bounds(analysis, &access, member, guard);
  return access;
}

static bool is_doubtful_proof(const Check *check) {
  return check->stage == DECIDED_AT_LAUNCH && check->is_doubtful;
}

bool has_doubtful_proof(const Access *accesses) {
  FOR_EACH(access, accesses)
    if (is_doubtful_proof(&access->object) || is_doubtful_proof(access->members)) return true;
  return false;
}

void distrust_doubtful_proofs(Access *accesses) {
  FOR_EACH(access, accesses) {
    if (is_doubtful_proof(&access->object)) access->object.stage = DECIDED_ON_DEVICE;
    for (Check *member = access->members; member < access->members + MEMBER_NESTING_LIMIT; ++member)
      if (is_doubtful_proof(member)) member->stage = DECIDED_ON_DEVICE;
  }
}

Access *decide_accesses(Analysis *analysis, bool is_cautious) {
  Access *accesses = NULL;
  unsigned count = 0;
  FOR_INSTRUCTIONS(instruction, analysis->function)
    if (is_access_marker(instruction)) arrput(accesses, decide(analysis, instruction, count++));
  if (is_cautious) distrust_doubtful_proofs(accesses);
  return accesses;
}

bool has_check_from(const Access *access, Stage stage) {
  bool found = access->object.stage >= stage || access->alignment.stage >= stage;
  for (int i = 0; i < MEMBER_NESTING_LIMIT; ++i) found |= access->members[i].stage >= stage;
  return found;
}
