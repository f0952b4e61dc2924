// Hands findings to `gpubounds check`, as the records that run-time reports are made from.
#pragma once

#include "finding.h"

// Adds one line of JSON to the file at the compiler's `records_path`.
void write_record(Unit *unit, const Finding *finding);
// Adds an empty line, so that the file exists and shows that the code was examined.
void finish_records(const Compiler *compiler);
