// The host's functions, prepared for the walk when it first meets them.
#pragma once

#include "state.h"

typedef struct Body {
  Flow *flow;
  // For each loop, and under null for the function: an array of its own blocks and of the headers of the
  // loops directly in it, in reverse postorder. Empty for a function that cannot be followed.
  Memo orders;
  Memo long_loops; // Those with too many iterations to unroll.
  bool is_active;
  bool is_costly;
} Body;

Body *body_of(HostAnalysis *host, Value function);
void body_destroy(Body *body);
