// Keeps a kernel's long loop over tiles rolled, though it has a bare `#pragma unroll`. nvcc unrolls such a
// loop a few times, and Clang in full, which costs ptxas tens of seconds in each form. Little can move across
// the loop's barrier, so the copies would gain little. It changes no result.
#pragma once

#include "ir/ir.h"

// The loops inside it have been unrolled. `trips` is zero if it is no constant.
void limit_unrolling(const Loop *loop, unsigned trips);
