// Warns of the accesses that are faults whenever they run.
#pragma once

#include "checks.h"

// `warned` remembers the places of earlier warnings, so that each is given once.
void warn_of_certain_faults(Analysis *analysis, const Access *accesses, Memo *warned);
