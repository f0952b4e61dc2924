// Finds the accesses that are faults whenever they run, by what the guards say of their ranges.
#pragma once

#include "checks/table.h"
#include "environment.h"

// Fills in the kind, the pointee and the offset. `release` gets the place that ended the object's life.
bool must_fault(Environment *env, const Access *access, Finding *finding, Stack *release);
