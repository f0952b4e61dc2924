// Emits the comparisons that decide an access. It leaves the flow graph as it is.
#pragma once

#include "emitter.h"

// The comparisons of one access, and what to tell the judge if they fail.
typedef struct {
  const Access *access;
  Value passes;
  IndexCheck index; // If this has a position, it stands for the arguments.
  Value arguments[JUDGE_ARGUMENTS];
  bool is_final, is_deferred, is_noted;
  bool is_in_region; // It only runs if the test before its region fails.
} Test;

// Built before the access's marker.
Test build_test(Emitter *emitter, const Access *access);
