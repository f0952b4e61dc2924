// Symbolic evaluation: interprets what semantics.h decodes, in the domain of polynomials. A value equals its
// polynomial modulo 2^bits, which sums and products preserve. Every other operation first reads its operands
// as signed or unsigned numbers, and so accounts for their wrapping.
#pragma once

#include "symbols.h"

// A polynomial that equals `value` modulo 2^bits_of(value).
Poly poly_of(Analysis *analysis, Value value);
Poly signed_poly_of(Analysis *analysis, Value value);
Poly unsigned_poly_of(Analysis *analysis, Value value);

// How far a getelementptr moves its pointer.
Poly displacement_of(Analysis *analysis, Value gep);
Poly opaque_poly(Analysis *analysis, Value value);

static inline Poly offset_from(Analysis *analysis, Value pointer, Value root) {
  return difference(analysis, poly_of(analysis, pointer), poly_of(analysis, root));
}
