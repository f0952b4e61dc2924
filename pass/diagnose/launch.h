// A kernel launch in the host's code, as constant propagation found it. It holds only what is the same on
// every path that leads there; the rest of its shape is unbounded, and the other arguments are left out.
#pragma once

#include "common/plan.h"
#include "finding.h"
#include "intervals.h"

typedef struct {
  PlanArgument place;
  AbstractValue value; // Its base is the same for all pointers into one block.
  Pointee block;
} LaunchArgument;

typedef struct {
  const char *kernel; // Mangled.
  const Stack *stack;
  Range shape[PLAN_LAUNCH_SLOTS];
  LaunchArgument *arguments; // An array of those that are known.
} Launch;
