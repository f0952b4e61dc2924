// The state of the symbolic range analysis of one function, into which its callees have been inlined. Values
// become polynomials (translation.h), branches become guards (guards.h), and the two give ranges (ranges.h)
// that a launch can evaluate (range_program.h). Answers are computed on demand and remembered, so they hold
// only while the function is unchanged. Where a budget or a depth runs out, the answer gets wider, never
// wrong.
#pragma once

#include "normalize/roots.h"
#include "polynomials.h"

typedef struct {
  Unit *unit;
  Value function;
  Roots *roots;
  const Flow *flow;
  Program program;
  Algebra algebra;
  unsigned depth;      // Of the recursion through values, which is cut off before it overflows the stack.
  unsigned open_cases; // How many case splits enclose the present question.
  long budget;         // The budget: each access adds to it and each search spends it, so time is linear.
  Memo values, symbols, guards, ranges, switch_edges;
} Analysis;

Analysis analysis_create(Unit *unit, Value function);
void analysis_destroy(Analysis *analysis);

static inline Node constant(Analysis *analysis, Range range) {
  return node_constant(&analysis->program, range);
}
static inline Node apply(Analysis *analysis, RangeOp op, Node a, Node b) {
  return node_apply(&analysis->program, op, a, b);
}
static inline Poly number(Analysis *analysis, int64_t value) {
  return poly_constant(&analysis->algebra, value);
}
static inline Poly sum(Analysis *analysis, Poly a, Poly b) { return poly_add(&analysis->algebra, a, b); }
static inline Poly difference(Analysis *analysis, Poly a, Poly b) {
  return poly_subtract(&analysis->algebra, a, b);
}

// A side condition: zero if `node` stays within `limits`, else unbounded. It is added to what depends on it.
static inline Node require(Analysis *analysis, Node node, Range limits) {
  return apply(analysis, RANGE_WITHIN, node, constant(analysis, limits));
}
