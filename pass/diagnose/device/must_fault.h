// Finds the accesses that fault whenever they run, with no search. The range of an offset holds all its
// values, so if that lies wholly outside the object, each execution does. Likewise for an offset with a
// constant remainder, and for an access that the end of its object's life dominates.
#pragma once

#include "checks/table.h"
#include "environment.h"

// Fills in the kind, the pointee and the offset. `release` gets the place that ended the object's life.
bool must_fault(Environment *env, const Access *access, Finding *finding, Stack *release);
