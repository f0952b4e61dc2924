#include "range_program.h"

#include <assert.h>

enum { SAMPLE_LEAST = 16, SAMPLE_GREATEST = 32, SAMPLE_SHIFT = 8, PREDICTABLE_LIMIT = 1 << 30 };

// Node zero is a launch value, which is not interned, so zero means that the key is new.
static Node intern(Program *program, MemoKey key, NodeInfo info) {
  Node node = memo_number(&program->interned, key);
  if (node) return node;
  node = arrlenu(program->nodes);
  assert(info.kind != NODE_STEP || (info.step.a < node && info.step.b < node));
  arrput(program->nodes, info);
  memo_set_number(&program->interned, key, node);
  return node;
}

Program program_create(void) {
  // The limits of a launch on every GPU that CUDA supports.
  static const Range limits[PLAN_LAUNCH_SLOTS] = {{1, INT32_MAX}, {1, UINT16_MAX}, {1, UINT16_MAX}, {1, 1024},
                                                  {1, 1024},      {1, 64},         {0, INT32_MAX}};
  Program program = {0};
  for (int slot = 0; slot < PLAN_LAUNCH_SLOTS; ++slot) {
    bool is_depth = slot == PLAN_GRID + 2 || slot == PLAN_BLOCK + 2;
    NodeInfo info = {.kind = NODE_LAUNCH_VALUE,
                     .is_exact = true,
                     .any = limits[slot],
                     .estimate = is_depth ? (Range){1, 2} : (Range){4, 8}};
    arrput(program.nodes, info);
  }
  return program;
}

void program_destroy(Program *program) {
  arrfree(program->nodes);
  hmfree(program->interned);
}

Node node_constant(Program *program, Range range) {
  if (range_is_empty(range)) range = RANGE_EMPTY;
  return intern(
      program, KEY(NODE_CONSTANT, range.lo, range.hi),
      (NodeInfo){.kind = NODE_CONSTANT, .is_exact = range_is_single(range), .any = range, .estimate = range});
}

Node node_argument(Program *program, PlanArgument argument, Range range) {
  Range estimate = range.hi < SAMPLE_GREATEST ? range : (Range){SAMPLE_LEAST, SAMPLE_GREATEST};
  return intern(
      program, KEY(NODE_ARGUMENT, argument.parameter, argument.offset, argument.size),
      (NodeInfo){
          .kind = NODE_ARGUMENT, .is_exact = true, .argument = argument, .any = range, .estimate = estimate});
}

Node node_unpredictable(Program *program, Node a) {
  return intern(program, KEY(NODE_STEP, RANGE_HULL, a, a),
                (NodeInfo){.kind = NODE_STEP,
                           .step = {RANGE_HULL, a, a},
                           .any = program->nodes[a].any,
                           .estimate = RANGE_ALL});
}

static bool is_constant(NodeInfo node, Range range) {
  return node.kind == NODE_CONSTANT && node.any.lo == range.lo && node.any.hi == range.hi;
}

// Whether `a op b` is `a`.
static bool leaves_unchanged(RangeOp op, NodeInfo a, NodeInfo b) {
  switch (op) {
  case RANGE_ADD:
  case RANGE_SUBTRACT: return is_constant(b, RANGE_ZERO);
  case RANGE_MULTIPLY:
  case RANGE_FACTOR: return is_constant(b, range_of(1));
  case RANGE_MEET: return b.kind == NODE_CONSTANT && range_contains(b.any, a.any);
  case RANGE_HULL: return range_is_empty(b.any);
  case RANGE_GIVEN: return b.kind == NODE_CONSTANT && !range_is_empty(b.any);
  default: return false;
  }
}

// A launch can narrow the limits of WITHIN too, so only constant ones are final.
static bool has_rough_limits(const Program *program, RangeStep step) {
  return step.op == RANGE_WITHIN && program->nodes[step.b].kind != NODE_CONSTANT;
}

Node node_apply(Program *program, RangeOp op, Node a, Node b) {
  assert(a < arrlenu(program->nodes) && b < arrlenu(program->nodes));
  NodeInfo first = program->nodes[a];
  NodeInfo second = program->nodes[b];
  bool commutes = op == RANGE_ADD || op == RANGE_MULTIPLY || op == RANGE_MEET || op == RANGE_HULL;
  if (leaves_unchanged(op, first, second) ||
      (a == b && (op == RANGE_MEET || op == RANGE_HULL || op == RANGE_GIVEN)))
    return a;
  if (commutes && leaves_unchanged(op, second, first)) return b;
  if (commutes && a > b) return node_apply(program, op, b, a);

  Range any = range_apply(op, first.any, second.any);
  if (has_rough_limits(program, (RangeStep){op, a, b})) any = RANGE_ALL;
  bool is_settled = op == RANGE_WITHIN && range_is_single(any);
  if (is_settled || range_is_empty(any) || (first.kind == NODE_CONSTANT && second.kind == NODE_CONSTANT))
    return node_constant(program, any);
  bool is_exact =
      first.is_exact && (op == RANGE_MEET || op == RANGE_WITHIN || (second.is_exact && op != RANGE_HULL));
  if (op == RANGE_SHIFT && second.is_exact) second.estimate = range_of(SAMPLE_SHIFT);
  // A condition on the launch alone, such as `end >= begin`, holds in the launches that programs really make.
  Range estimate =
      op == RANGE_WITHIN && is_exact ? RANGE_ZERO : range_apply(op, first.estimate, second.estimate);
  // Code that the sample launch would not reach still needs a prediction.
  if (range_is_empty(estimate))
    estimate = op == RANGE_MEET && !node_is_predictable(program, a) ? second.estimate : first.estimate;
  // `threadIdx.x + end - begin` is unsigned, and goes below zero in the sample launch only.
  bool may_wrap = op == RANGE_WITHIN && !range_is_single(estimate) && node_is_predictable(program, a) &&
                  !range_is_empty(range_apply(RANGE_MEET, first.estimate, second.estimate));
  return intern(program, KEY(NODE_STEP, op, a, b),
                (NodeInfo){.kind = NODE_STEP,
                           .step = {op, a, b},
                           .is_exact = is_exact,
                           .assumes_no_wrap = may_wrap || first.assumes_no_wrap || second.assumes_no_wrap,
                           .any = any,
                           .estimate = may_wrap ? RANGE_ZERO : estimate});
}

bool node_is_predictable(const Program *program, Node node) {
  return range_contains((Range){-PREDICTABLE_LIMIT, PREDICTABLE_LIMIT}, program->nodes[node].estimate);
}

Node node_variable(Program *program, Range range) {
  arrput(program->nodes, ((NodeInfo){.kind = NODE_VARIABLE, .any = range, .estimate = range}));
  return arrlenu(program->nodes) - 1;
}

static uint32_t slot_of(Subprogram *subprogram, const Program *program, Node node, Memo *slots) {
  if (memo_add(slots, KEY(node, true))) {
    memo_set_number(slots, KEY(node), arrlenu(subprogram->slots));
    arrput(subprogram->slots, program->nodes[node].any);
  }
  return memo_number(slots, KEY(node));
}

// Only the nodes after the input can depend on it.
Subprogram subprogram_create(const Program *program, Node input, Node result) {
  Subprogram subprogram = {0};
  Memo slots = NULL;
  slot_of(&subprogram, program, input, &slots);
  subprogram.result = slot_of(&subprogram, program, result, &slots);
  for (Node node = result; node > input; --node) {
    RangeStep step = program->nodes[node].step;
    if (program->nodes[node].kind != NODE_STEP || !memo_has(&slots, KEY(node)) ||
        has_rough_limits(program, step))
      continue;
    arrput(subprogram.targets, memo_number(&slots, KEY(node)));
    step.a = slot_of(&subprogram, program, step.a, &slots);
    step.b = slot_of(&subprogram, program, step.b, &slots);
    arrput(subprogram.steps, step);
  }
  hmfree(slots);
  return subprogram;
}

Range subprogram_run(Subprogram *subprogram, Range input) {
  subprogram->slots[0] = input;
  for (ptrdiff_t i = arrlen(subprogram->steps); i--;)
    range_run(&subprogram->steps[i], 1, subprogram->slots, subprogram->targets[i]);
  return subprogram->slots[subprogram->result];
}

void subprogram_destroy(Subprogram *subprogram) {
  arrfree(subprogram->slots);
  arrfree(subprogram->steps);
  arrfree(subprogram->targets);
}
