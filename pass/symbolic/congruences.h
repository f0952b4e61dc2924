// Congruence analysis: whether an address is a multiple of a power of two. A sum is one if its uniform part
// and the coefficient of each varying symbol are, whatever values the symbols take. A select or a phi is
// split into its cases, all of which must be aligned. If that is not enough, so are the operations that keep
// low zeros, and the phis of loops by induction.
#pragma once

#include "analysis.h"

typedef struct {
  Node node;              // Zero if the address is aligned in every thread.
  bool depends_on_thread; // Then no launch makes the node zero.
  bool may_be_too_strict; // It asks the same of the operands of a swizzle, or of each step of a loop.
} Misalignment;

Misalignment misalignment_of(Analysis *analysis, Poly address, int64_t alignment);

// The terms that are not multiples of `alignment` by their coefficient alone.
Poly uneven_terms(Analysis *analysis, Poly address, int64_t alignment);
