// Writes a kernel's plan (common/plan.h): the part of the range program that the launch's checks depend on.
//
// Its verdict is the hull of theirs, and a root's span the hull of those of its accesses. A hull only passes
// if all of its parts do.
#pragma once

#include "parameters.h"

void emit_plan(Analysis *analysis, const Access *accesses, const Parameters *parameters, Value kernel,
               const char *suffix, uint32_t flags, Value sites);
