// Trip count analysis: bounds a loop's counter and recurrences by its exit tests. It uses only tests that
// dominate every latch, so each held in every iteration that was followed by another. The bound then follows
// by induction, on the side condition that nothing in the test wraps.
#pragma once

#include "guards.h"

// The range of a counter, or of a recurrence, whenever its loop's header runs.
Node range_at_header(Analysis *analysis, const Symbol *symbol);

// Adds to a loop's test `i != end` that `i < end`, where `i` is sure to meet `end`.
void strengthen_exit_test(Analysis *analysis, BasicBlock from, BasicBlock to, Conjunction *facts);

// Whether a test that every iteration passes steps toward a limit, whatever memory holds.
bool is_counted_loop(Analysis *analysis, const Loop *loop);
