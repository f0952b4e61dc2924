// Reads a branch condition as a conjunction of relations between polynomials. Each relation follows from the
// condition's outcome, with a wrap symbol wherever machine and mathematical integers could differ. What is
// not a conjunction is left out, which only loses precision.
#pragma once

#include "analysis.h"

typedef enum { RELATION_NOT_NEGATIVE, RELATION_ZERO, RELATION_NOT_ZERO } RelationKind;

typedef struct {
  RelationKind kind;
  Poly value;
} Relation;

// What follows from the outcome of a condition. A zeroed one is empty.
typedef struct {
  Relation *relations;
  // The condition was a phi that gets this outcome along one edge only, so that edge was taken.
  struct Edge {
    BasicBlock from, to;
  } *edges;
} Conjunction;

void read_condition(Analysis *analysis, Value condition, bool holds, Conjunction *facts);
// What taking the edge says, beyond having been in `from`.
void read_edge(Analysis *analysis, BasicBlock from, BasicBlock to, Conjunction *facts);
void conjunction_free(Conjunction *facts);

// The index of the one edge from a switch to its successor `to`, or -1 if there are several.
int only_edge(Analysis *analysis, Value branch, BasicBlock to);
