// Builds a range program, in which equal operations are shared. It runs the program as it grows, on what
// is known at compile time.
#pragma once

#include "common/plan.h"
#include "ir/memo.h"

typedef uint32_t Node;

typedef enum { NODE_CONSTANT, NODE_LAUNCH_VALUE, NODE_ARGUMENT, NODE_STEP } NodeKind;

typedef struct {
  NodeKind kind;
  RangeStep step;
  PlanArgument argument;
  bool is_exact;   // A launch gives it a single value.
  bool is_hopeful; // Its trial takes for granted that something does not wrap.
  Range any;       // Over every launch.
  Range estimate;  // In a small launch, with nothing assumed of loaded values. It predicts if a proof can
                   // succeed.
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
// The same range, flagged as one that correct programs seldom fill, so that a proof should not wait for it.
Node node_unpredictable(Program *program, Node a);

static inline Range range_in_any_launch(const Program *program, Node node) {
  return program->nodes[node].any;
}
bool node_is_predictable(const Program *program, Node node);
