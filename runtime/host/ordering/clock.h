// Vector clocks over streams: how much of each stream's work is known to come before some point.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uint64_t stream, time;
} Tick;

// An array, with at most one tick for a stream. Null knows of no work.
typedef Tick *Clock;

bool clock_covers(Clock clock, Tick tick);
void clock_include(Clock *clock, Tick tick);
// Adds what `other` knows, and then drops what `finished` makes needless. `finished` may be null.
void clock_join(Clock *clock, Clock other, Clock finished);
