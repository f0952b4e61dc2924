// A loop that only reads can be run twice. Its first attempt records no faults and has no calls: where a
// check fails, a quick lookup misses or the loop goes on for very long, the careful copy starts afresh.
#pragma once

#include "regions.h"

// `flow` is from before the loop was copied, and `retry` enters the copy.
void make_attempt(Emitter *emitter, const Region *region, const Flow *flow, Block retry);
