// What the branches that lead to a place say about its values.
#pragma once

#include "relations.h"

// One fact, chained to the facts known before it. Null knows nothing.
typedef struct Guard {
  const struct Guard *outer;
  Poly quantity; // Varying, and with no common factor. Null if the fact is about the launch alone.
  Node range;    // Of the quantity, given the outer facts too.
  Node reach;    // Empty if no thread can get here.
  unsigned depth;
} Guard;

// Only the nearest facts are consulted, which keeps the analysis linear.
enum { GUARD_HORIZON = 48 };
static inline bool within_horizon(const Guard *fact, const Guard *nearest) {
  return fact && nearest->depth - fact->depth < GUARD_HORIZON;
}

const Guard *guard_of_block(Analysis *analysis, BasicBlock block);
const Guard *guard_of_edge(Analysis *analysis, BasicBlock from, BasicBlock to);
const Guard *assume_condition(Analysis *analysis, const Guard *guard, Value condition, bool holds);
const Guard *assume_relation(Analysis *analysis, const Guard *guard, Relation relation);
const Guard *assume_range(Analysis *analysis, const Guard *guard, Poly quantity, Node range);

// `node`, or empty where no thread gets past `guard`.
Node where_reached(Analysis *analysis, Node node, const Guard *guard);

// For the quantity of a fact.
bool holds_loaded_value(Poly quantity);
