// Searches for a witness, one thread and iteration in which an access faults, by branch and bound: a box that
// intervals prove safe or unreachable is pruned, and any other is bisected. A candidate counts only if it
// must fault and must execute, so the search may stop at any time without giving a false warning.
#pragma once

#include "interpreter.h"

// Returns false if the access is in too many loops. Nothing is chosen at first.
bool query_create(Environment *env, const Access *access, Query *query);
// All that the query's variables can be.
Box whole_box(Query *query);

// Fills in the kind, the pointee, the offset, the width and the witness. A check of bounds also finds null,
// wild and freed pointers.
bool find_witness(Query *query, const Check *check, Finding *finding);
