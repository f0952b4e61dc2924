// Looks for one execution of an access that certainly takes place, and is a fault.
#pragma once

#include "checks/table.h"
#include "interpreter.h"

// Returns false if the access is in too many loops. Nothing is chosen at first.
bool query_create(Environment *env, Value marker, Query *query);
// All that the inquiry's variables can be.
Box whole_box(Query *query);

// Both fill in the kind, the pointee, the offset, the width and the witness. The first also finds null, wild
// and freed pointers.
bool find_faulty_address(Query *query, const Access *access, Finding *finding);
bool find_misaligned_address(Query *query, const Access *access, Finding *finding);
