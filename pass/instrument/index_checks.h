// Emits the twin's cheapest kind of check: see analysis/windows.h.
#pragma once

#include "emitter.h"

// `note` is zero or the last index that was outside, counted from the first that is inside.
typedef struct IndexCheck {
  PlanWindow window;
  BoundsValues bounds;
  Value root_offset, site, first, passes, note;
} IndexCheck;

// Builds the comparison and the note before the access. Returns false if the access needs a general check.
bool build_index_check(Emitter *emitter, const Access *access, Value site, IndexCheck *check);

// Builds the question about a noted fault, wherever the builder is.
void describe_index_fault(Emitter *emitter, const IndexCheck *check, Value note,
                          Value arguments[JUDGE_ARGUMENTS]);
