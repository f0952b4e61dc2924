// Marks the accesses of inline PTX. Each instruction that has some gets their outcome as a predicate, so that
// it is dropped by itself and the rest of its statement runs as written.
#pragma once

#include "ir/memo.h"
#include "ir/unit.h"

// Returns why an access stays unchecked, or null. It may replace `*call`. `mapped` is for the calls of one
// function, and leads from an address in another block of the cluster to the same in this one.
const char *mark_inline_ptx(Unit *unit, Value *call, Memo *mapped);

// For an instruction that a whole warp must execute: `address` if it has passed, and else one in shared
// memory that is safe.
Value build_safe_address(Unit *unit, Value address, Value has_passed, unsigned space);
// Whether this lane names one of a matrix instruction's rows.
Value build_names_row(Unit *unit, unsigned rows);
enum { ROW_BYTES = 16, BARRIER_BYTES = 8, BULK_ALIGNMENT = 16 };
