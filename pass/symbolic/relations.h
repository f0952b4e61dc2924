// Reads conditions as relations between polynomials.
#pragma once

#include "analysis.h"

typedef enum { RELATION_NOT_NEGATIVE, RELATION_ZERO, RELATION_NOT_ZERO } RelationKind;

typedef struct {
  RelationKind kind;
  Poly value;
} Relation;

// What is known when a condition has some outcome. A zeroed one knows nothing.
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
