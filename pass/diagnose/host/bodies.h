// The host's functions, prepared for the walk when it first meets them.
#pragma once

#include "state.h"

typedef struct Body {
  Flow *flow;
  // Each block comes after those that lead to it, but for the ends of its own loop. The list is empty for
  // a function that cannot be followed.
  BasicBlock *order;
  Memo long_loops;
  bool is_active;
  bool is_costly;
} Body;

Body *body_of(HostAnalysis *host, Value function);
void body_destroy(Body *body);
