// Defers the twin's records. A failed comparison only sets a bit and saves its index in local memory, which
// takes two predicated instructions; the next flush point (flush_points.h) writes the records of the bits
// that are set. Any branch or global store between two loads would keep them from overlapping, which costs
// far more than the comparison.
//
// Which faults may be pending where is a forward data-flow analysis, like that of reaching definitions.
#pragma once

#include "form.h"

// Takes the question markers of the innermost loops, as many as it has room for.
void defer_records(Form *twin);

// Records the other markers' faults on the spot.
void record_at_once(Form *twin);
