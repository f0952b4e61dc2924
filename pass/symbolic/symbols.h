// Makes the symbols that stand for what a polynomial cannot express, by value numbering: equal operations
// share one symbol, so a fact about one serves all. Overflow is never assumed away. It is a symbol of its
// own, a wrap, which is zero only where its operand is proven to fit.
#pragma once

#include "analysis.h"
#include "semantics.h"

// A launch value, an argument or an index. Each has a node of its own, which identifies it.
Poly leaf(Analysis *analysis, Node node, bool is_uniform);
Poly wrap(Analysis *analysis, Poly value, Range limits);
Poly operation(Analysis *analysis, RangeOp op, Poly a, Poly b, Range operand_limits);
Poly product(Analysis *analysis, Poly a, Poly b);

// A machine integer equals its polynomial only modulo 2^bits. These give what it is when read with or
// without a sign. They assume nothing: where it may have wrapped, the result holds a wrap symbol.
Poly as_signed(Analysis *analysis, Poly value, unsigned bits);
Poly as_unsigned(Analysis *analysis, Poly value, unsigned bits);

// Whether `value` can change while `loop` runs; if not, it is loop-invariant.
bool varies_in(Analysis *analysis, Poly value, const Loop *loop);

// Leaves out the terms of the wraps that are not uniform.
Poly without_wraps(Analysis *analysis, Poly value);
