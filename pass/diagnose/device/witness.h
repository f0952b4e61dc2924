// Looks for one execution of an access that certainly takes place, and is a fault.
#pragma once

#include "interpreter.h"

// Returns false if the access is in too many loops. Nothing is chosen at first.
bool query_create(Environment *env, const Access *access, Query *query);
// All that the inquiry's variables can be.
Box whole_box(Query *query);

// Fills in the kind, the pointee, the offset, the width and the witness. A check of bounds also finds null,
// wild and freed pointers.
bool find_witness(Query *query, const Check *check, Finding *finding);
