// Finds the values that can only be a power of two or zero, like LLVM's isKnownToBeAPowerOfTwo. A uniform one
// is tested at the launch. Multiplying or dividing by a power of two keeps the property, as long as nothing
// wraps.
#pragma once

#include "analysis.h"

// Zero if `value` is always a power of two or zero. Else unbounded.
Node require_power_of_two(Analysis *analysis, Poly value);
