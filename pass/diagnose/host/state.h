// The state of an interprocedural, conditional constant propagation through the host's code. It is an
// abstract interpretation that follows each call in its context and skips branches that cannot be taken.
// Where paths join, only the values that they agree on are kept, so a constant holds on all of them.
#pragma once

#include "diagnose/launch.h"
#include "memory.h"

// What holds on the paths that lead to one place.
typedef struct {
  Memory memory;
  AbstractValue *phis; // What the phis of the next block get.
  double frequency;    // As in block frequency: an undecided branch divides it among its successors.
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
  Value *entry_points; // Those of them that have a caller that was not followed.
  Stack **stacks;
  Activation *activation;
  long budget; // How many more instructions may be run.

  unsigned open_fixed_points; // How many enclosing loops have yet to reach their fixed point.
  unsigned open_unrollings;   // How many are being unrolled.
  bool has_skipped_report;    // `can_report` has refused, so the loop has to be run again.
  Launch *launches;
  Finding *findings;
} HostAnalysis;

// CUDA calls are taken to succeed.
#define CUDA_SUCCESS abstract_number(0)

// Whether all the paths that had the frequency `whole` have come together again.
static inline bool keeps_frequency(double frequency, double whole) { return frequency > whole * (1 - 1e-9); }

AbstractValue host_value(Evaluator *host, Value value);
static inline AbstractValue argument_of(HostAnalysis *host, Value call, unsigned index) {
  return host_value(&host->evaluator, operand(call, index));
}
// A count of bytes, or UNKNOWN_SIZE.
static inline int64_t size_from(AbstractValue size) {
  return is_single_number(size) && size.range.lo >= 0 ? size.range.lo : UNKNOWN_SIZE;
}
// The stack of a call in the present function. It lives as long as the analysis.
const Stack *stack_at(HostAnalysis *host, Value call);
// Whether the program certainly gets here with these values, if it gets here at all.
bool can_report(HostAnalysis *host, const State *state);
