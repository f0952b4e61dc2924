// Finds the places that a thread must not pass with a fault that it has yet to record: where it may end, wait
// for another thread, or stay in a loop for very long. Every path from a fault leads to one within a time
// that the launch bounds, so no hang and no trap of the thread's own block can lose the report.
#pragma once

#include "form.h"

// Marks those of the loops, while the form's map of trips still holds.
void mark_loop_flushes(Form *twin);
void mark_flush(Unit *unit, Value position);
bool is_flush_marker(Value instruction);

bool is_flush_point(Value instruction);
