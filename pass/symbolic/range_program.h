// Builds a range program: straight-line interval arithmetic on a launch's shape and arguments, with constant
// folding and value numbering. A node's result holds every value of what it stands for, in that launch. Each
// node is also evaluated now, on inputs that hold every launch, and interval arithmetic is monotonic, so what
// that proves needs no launch. Its estimate only decides which proofs are tried.
#pragma once

#include "common/plan.h"
#include "ir/memo.h"

typedef uint32_t Node;

typedef enum { NODE_CONSTANT, NODE_LAUNCH_VALUE, NODE_ARGUMENT, NODE_VARIABLE, NODE_STEP } NodeKind;

typedef struct {
  NodeKind kind;
  RangeStep step;
  PlanArgument argument;
  bool is_exact;        // A launch gives it a single value.
  bool assumes_no_wrap; // Its estimate assumes that something does not wrap.
  Range any;            // Over every launch.
  Range estimate;       // In a small sample launch, with nothing assumed of loaded values.
} NodeInfo;

typedef struct {
  NodeInfo *nodes; // The first ones are the plan's launch slots.
  Memo interned;
} Program;

Program program_create(void);
void program_destroy(Program *program);

Node node_constant(Program *program, Range range);
Node node_argument(Program *program, PlanArgument argument, Range range);
Node node_apply(Program *program, RangeOp op, Node a, Node b);
// The same range with an unbounded estimate: for one, such as a type's, that correct programs seldom fill.
Node node_unpredictable(Program *program, Node a);

static inline Range range_in_any_launch(const Program *program, Node node) {
  return program->nodes[node].any;
}
// Whether the estimate is narrow enough that a proof at the launch is likely to succeed.
bool node_is_predictable(const Program *program, Node node);

// An input that no launch has, and that only a subprogram gives a value.
Node node_variable(Program *program, Range range);

// The steps that lead from one input to a result. All else is taken as it is in any launch.
typedef struct {
  Range *slots;     // The input comes first.
  RangeStep *steps; // From the last to the first.
  uint32_t *targets;
  uint32_t result;
} Subprogram;

Subprogram subprogram_create(const Program *program, Node input, Node result);
Range subprogram_run(Subprogram *subprogram, Range input);
void subprogram_destroy(Subprogram *subprogram);
