// The state of one walk through the host's code, which propagates constants along its paths and into its
// calls. Where paths meet, only what they agree on stays known.
#pragma once

#include "diagnose/launch.h"
#include "memory.h"

// What holds on the paths that lead to one place.
typedef struct {
  Memory memory;
  AbstractValue *phis; // What the phis of the next block get.
  double frequency;    // A branch that is not decided splits it, so it is whole only where all paths lead.
} State;

// One call that is being followed.
typedef struct {
  const Stack *stack;
  HostObject *configuration; // Of the launch that it is about to make.
  unsigned depth;
} Activation;

typedef struct {
  Evaluator evaluator;
  Unit *unit; // Of the host's module.
  HostObjects objects;
  struct {
    Value key;
    AbstractValue value;
  } *values;
  struct Body **bodies;
  Memo bodies_by_function;
  Memo leads_to_cuda;  // The functions that may allocate, copy, free or launch.
  Value *entry_points; // Those of them that a call was not followed into.
  Stack **stacks;
  Activation *activation;
  long budget; // How many more instructions may be run.

  unsigned open_fixed_points; // How many enclosing loops are being run only to learn what they change.
  unsigned open_unrollings;   // How many are being run one iteration at a time.
  bool has_skipped_report;    // A call was passed over because of one of the two.
  Launch *launches;
  Finding *findings;
} HostAnalysis;

// CUDA calls are taken to succeed.
#define CUDA_SUCCESS abstract_number(0)

static inline bool keeps_frequency(double frequency, double whole) { return frequency > whole * (1 - 1e-9); }

AbstractValue host_value(Evaluator *host, Value value);
static inline AbstractValue argument_of(HostAnalysis *host, Value call, unsigned index) {
  return host_value(&host->evaluator, operand(call, index));
}
// A count of bytes, or UNKNOWN_SIZE.
static inline int64_t size_from(AbstractValue size) {
  return is_single_number(size) && size.range.lo >= 0 ? size.range.lo : UNKNOWN_SIZE;
}
// The stack of a call in the present function. It lives as long as the walk.
const Stack *stack_at(HostAnalysis *host, Value call);
// Whether the program certainly gets here with these values, if it gets here at all.
bool can_report(HostAnalysis *host, const State *state);
