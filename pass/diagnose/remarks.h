// Tells the user, line by line, what was proven and what still costs a check.
#pragma once

#include "checks/table.h"
#include "normalize/intrinsics.h"

// `remarked` remembers what has been said, so that each remark is made once.
void explain_accesses(Analysis *analysis, const Access *accesses, Memo *remarked);
void list_unchecked(Unit *unit, const UncheckedAccess *unchecked, Memo *remarked);
