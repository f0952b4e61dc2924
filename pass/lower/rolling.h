// Keeps the optimiser from unrolling loops where that would only multiply rare code. It changes no result.
#pragma once

#include "form.h"

// In a twin, a loop over a local array is still unrolled.
void keep_rolled(const Form *form, const Loop *loop);
// Those with a comparison that calls the judge.
void keep_judged_loops_rolled(Form *form);
