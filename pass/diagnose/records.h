// Hands raw findings to `gpubounds check`, which names and completes them.
#pragma once

#include "finding.h"

// Adds one line of JSON to the file at the compiler's `records_path`.
void write_record(Unit *unit, const Finding *finding);
// Adds the last line, which shows that the code was examined: `true` if the file may yet fail to compile for
// the host, else `false`.
void finish_records(const Compiler *compiler, bool host_may_fail);
