// Writes a kernel's plan from the checks that are decided at launch.
#pragma once

#include "checks.h"

// A pointer argument that the kernel accesses memory through.
typedef struct {
  PlanArgument argument;
  Node pointer, span, reach;
  bool passes_bounds;
  const Access *first_access;
} ArgumentRoot;

// Returns a new array. As many roots of the twin's remaining checks get their bounds as parameters as fit.
ArgumentRoot *collect_argument_roots(Analysis *analysis, const Access *accesses);

void emit_plan(Analysis *analysis, const Access *accesses, const ArgumentRoot *roots, Value kernel, uint32_t flags);
