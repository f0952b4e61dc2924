// What the runtime looks at in a launch, and what it passes to the twin after the kernel's own arguments: the
// table's address, the size of each tensor map's box, the bounds of some pointer arguments, and the legal
// indices of each subscript.
#pragma once

#include "checks/table.h"

// A pointer argument that the kernel accesses memory through.
typedef struct {
  PlanArgument argument;
  Node pointer, span, reach;
  bool passes_bounds;
  const Access *first_access;
} ArgumentRoot;

// What the runtime has to look at and to pass on for a kernel. The pointers are arrays.
typedef struct {
  PlanArgument *maps; // In the order of the plan.
  ArgumentRoot *roots;
  PlanSubscript *subscripts;
  bool passes_table;
} Parameters;

// The twin's remaining checks get their bounds as parameters, as far as there is room for more.
Parameters parameters_create(Analysis *analysis, const Access *accesses);
void parameters_destroy(Parameters *parameters);
unsigned extra_parameter_count(const Parameters *parameters);

// Positions in the parameters's arrays, or -1.
ptrdiff_t find_root(Roots *roots, const Parameters *parameters, Value root);
ptrdiff_t find_subscript(Roots *roots, const Parameters *parameters, Value root, PlanSubscript subscript);
