// Computes guards. A guard is a path condition: facts, each a range of a polynomial, that hold wherever a
// block or an edge runs. A block inherits those of its dominator, and those of the edge into it if there is
// only one. Facts are about SSA values and are only used where their branch dominates, so they cannot go
// stale; leaving one out only widens a range.
#pragma once

#include "relations.h"

#include <assert.h>

// One fact, chained to the facts before it. Null is the guard that always holds.
typedef struct Guard {
  const struct Guard *outer;
  Poly quantity;  // Varying, and with no common factor. Null if the fact is about the launch alone.
  Node range;     // Of the quantity, given the outer facts too.
  Node reach;     // Empty if no thread can get here.
  unsigned depth; // The number of outer facts.
} Guard;

// Only the nearest facts are consulted, which keeps the analysis linear.
enum { GUARD_HORIZON = 48 };
static inline bool within_horizon(const Guard *fact, const Guard *nearest) {
  assert(!fact || fact->depth <= nearest->depth);
  return fact && nearest->depth - fact->depth < GUARD_HORIZON;
}

const Guard *guard_of_block(Analysis *analysis, BasicBlock block);
const Guard *guard_of_edge(Analysis *analysis, BasicBlock from, BasicBlock to);
const Guard *assume_condition(Analysis *analysis, const Guard *guard, Value condition, bool holds);
const Guard *assume_relation(Analysis *analysis, const Guard *guard, Relation relation);
const Guard *assume_range(Analysis *analysis, const Guard *guard, Poly quantity, Node range);

// `node`, or empty where no thread gets past `guard`.
Node where_reached(Analysis *analysis, Node node, const Guard *guard);

// Whether the quantity of a fact has an opaque symbol.
bool has_opaque_symbol(Poly quantity);
