// Prepares a host function when the analysis first enters it: promotes its variables to SSA values, and
// orders its blocks. In reverse postorder of a reducible flow graph, a block comes after all its predecessors
// but its own latches, so their states are joined before it runs. Other functions are not followed.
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
