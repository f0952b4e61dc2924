// Prints the table of checks, for those who work on the pass.
#pragma once

#include "table.h"

void dump_checks(Unit *unit, const Access *accesses);
