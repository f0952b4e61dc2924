// Emits the twin's cheapest kind of check: see analysis/windows.h.
#pragma once

#include "emitter.h"

// Builds the comparison before the access. Returns false if the access needs a general check.
bool build_index_check(Emitter *emitter, const Access *access, Value site, IndexCheck *check);

// Makes the comparison keep its note, or zero. That needs no branch, but holds a register to the end.
void note_index_faults(Emitter *emitter, const Access *access, IndexCheck check);

// Builds the question about a noted fault, wherever the builder is.
void describe_index_fault(Emitter *emitter, const IndexCheck *check, Value note,
                          Value arguments[JUDGE_ARGUMENTS]);
