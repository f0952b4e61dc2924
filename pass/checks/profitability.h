// Signs that a proof would fail at launch, although the program is correct.
#pragma once

#include "symbolic/guards.h"

// A test such as `i % 2 == 0` is often what keeps `a[i + 1]` legal, and no range can say that.
bool has_unread_guard(Poly offset, const Guard *guard);
// In `if (i < *count) a[i]`, the launch may well have more threads than `a` has elements.
bool rests_on_loaded_limit(Poly offset, const Guard *guard);
// A flag that a loop has set stands for tests that are no longer known here.
bool is_under_flag(const Guard *guard);
// Whether more than sums of indices and counters is involved, so that a correct launch may fail the proof.
bool is_doubtful(Poly offset, const Guard *guard);
// Code that tests an address before a wide access expects some addresses to fail that test.
bool tests_alignment(Analysis *analysis, Poly address, int64_t alignment, const Guard *guard);

// Whether a guard can hold what an access's condition says. One that is taken from a mask of bits is lost on
// it.
bool is_plain_comparison(Value condition);
