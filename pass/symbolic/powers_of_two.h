// Finds the values that can only be powers of two.
#pragma once

#include "analysis.h"

// Zero if `value` is always a power of two or zero. Else unbounded.
Node require_power_of_two(Analysis *analysis, Poly value);
