// What passes between the runtime and a kernel's twin at a launch.
#pragma once

#include "checks/subscripts.h"

// A pointer argument that the kernel accesses memory through.
typedef struct {
  PlanArgument argument;
  Node pointer, span, reach;
  bool passes_bounds;
  const Access *first_access;
} ArgumentRoot;

// What the runtime has to look at and to pass on for a kernel. Roots and windows are arrays.
typedef struct {
  ArgumentRoot *roots;
  PlanWindow *windows;
  bool passes_table;
} Interface;

// The twin's remaining checks get their bounds as parameters, as far as there is room for more.
Interface interface_create(Analysis *analysis, const Access *accesses);
void interface_destroy(Interface *interface);
unsigned extra_parameter_count(const Interface *interface);

// Positions in the interface's arrays, or -1.
ptrdiff_t find_root(Analysis *analysis, const Interface *interface, Value root);
ptrdiff_t find_window(Analysis *analysis, const Interface *interface, Value root, PlanWindow window);
