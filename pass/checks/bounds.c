#include "bounds.h"

#include "normalize/pointers.h"
#include "profitability.h"
#include "symbolic/ranges.h"
#include "symbolic/recurrences.h"
#include "symbolic/swizzles.h"
#include "symbolic/translation.h"

static Node bound_offset(Analysis *analysis, Poly offset, const Guard *guard) {
  Node plain = bound(analysis, offset, guard);
  return apply(analysis, RANGE_MEET, plain, bound_swizzle(analysis, offset, guard));
}

static Node span_of(Analysis *analysis, const Access *access, Poly offset) {
  const Guard *guard = access->guard;
  Poly last = sum(analysis, offset,
                  sum(analysis, unsigned_poly_of(analysis, access->shape.width), number(analysis, -1)));
  return apply(analysis, RANGE_HULL, bound_offset(analysis, offset, guard),
               bound_offset(analysis, last, guard));
}

static bool are_all_arguments(Analysis *analysis, Value pointer) {
  const Value *roots = all_roots(analysis->roots, pointer);
  bool are_arguments = roots;
  FOR_EACH(root, roots) are_arguments &= root_kind(analysis->roots, *root) == ROOT_ARGUMENT;
  return are_arguments;
}

// For a pointer that starts as `c ? a + i : b + j`, one span has to fit each of the arguments.
static Check decide_merged_bounds(Analysis *analysis, const Access *access) {
  const Guard *guard = access->guard;
  Check check = {.stage = DECIDED_ON_DEVICE};
  Value merge = phi_behind(analysis, access->marker);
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
                    span_of(analysis, access, offset_from(analysis, access->marker, merge)));
  if (!node_is_predictable(&analysis->program, span)) return check;
  return (Check){.stage = DECIDED_AT_LAUNCH,
                 .is_doubtful = true,
                 .span = where_reached(analysis, span, guard),
                 .verdict = constant(analysis, RANGE_ZERO)};
}

Check decide_bounds(Analysis *analysis, const Access *access, Value root) {
  if (!root) return decide_merged_bounds(analysis, access);
  const Guard *guard = access->guard;
  Check check = {.stage = DECIDED_ON_DEVICE, .root = root};
  RootKind kind = root_kind(analysis->roots, root);
  uint64_t size = kind == ROOT_MEMBER ? member_size(root) : 0;
  if (kind == ROOT_LOADED || kind == ROOT_CONSTANT ||
      (kind == ROOT_VARIABLE && !variable_size(analysis->unit, root, &size)))
    return check;

  Poly offset = check.offset = offset_from(analysis, access->marker, root);
  Node span = span_of(analysis, access, offset);
  bool is_promising = node_is_predictable(&analysis->program, span) && !has_unread_guard(offset, guard);
  check.is_doubtful = is_doubtful(offset, guard) || analysis->program.nodes[span].assumes_no_wrap;
  check.span = where_reached(analysis, span, guard);
  if (kind == ROOT_ARGUMENT) {
    check.verdict = constant(analysis, RANGE_ZERO);
    if (is_promising && !is_under_flag(guard) && !rests_on_loaded_limit(offset, guard) &&
        (!access->condition || is_plain_comparison(access->condition)))
      check.stage = DECIDED_AT_LAUNCH;
    if (range_is_empty(range_in_any_launch(&analysis->program, check.span)))
      check.stage = DECIDED_AT_COMPILE_TIME;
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
