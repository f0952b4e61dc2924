// Bounds swizzled offsets. Their terms depend on the same bits of a thread's index, so intervals would add up
// extremes that no one thread has. So the offset is bounded for each value of that index in turn, and the
// launch picks the warps that it has.
#pragma once

#include "guards.h"

// It is unbounded if the value has no exclusive or of a thread's index.
Node bound_swizzle(Analysis *analysis, Poly value, const Guard *guard);
