// Indirect call promotion: `f(x)` becomes `f == g ? g(x) : f(x)` for each function `g` of the file that it
// may call. Only a direct call can tell its callee the bounds of the variables that it passes.
#pragma once

#include "inlining.h"

// Promotes the calls that may pass a variable. It runs after all inlining, which makes some
// calls direct by itself.
void promote_indirect_calls(const FlatCopies *copies, Value function);
