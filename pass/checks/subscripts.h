// Most checks that stay in the twin compare one index with a range that only the launch decides.
// The runtime works that range out, so that the check is a subtraction and a comparison, mostly of 32 bits.
#pragma once

#include "table.h"

// The access is at `root + window.offset + index * window.stride`.
typedef struct {
  PlanWindow window;
  Value index; // Of 32 bits. Null if the whole displacement serves as the index.
} IndexForm;

// False if the twin needs more of this access than one such comparison.
bool find_index_form(Analysis *analysis, const Access *access, IndexForm *form);
