// The static warnings: faults in a function by itself, in a kernel with the constants of a launch, and in the
// host's CUDA calls. Where the checks ask whether an access may fault, this asks whether it must. So anything
// unknown, and any budget that runs out, means silence; the check at run time stays either way.
#pragma once

#include "checks/table.h"

typedef struct Warner Warner;

// Reads the host's code, and warns of its calls.
Warner *warner_create(Unit *unit);
void warner_destroy(Warner *warner);

// For a kernel, `name` is that of the original that the analysed function is a copy of.
void warn_of_accesses(Warner *warner, Analysis *analysis, const Access *accesses, const char *name);
