// Writes a kernel's plan from the checks that are decided at launch.
#pragma once

#include "parameters.h"

void emit_plan(Analysis *analysis, const Access *accesses, const Interface *interface, Value kernel,
               const char *suffix, uint32_t flags, Value sites);
