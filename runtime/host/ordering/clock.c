#include "clock.h"

#include "common/array.h"

static Tick *tick_of(Clock clock, uint64_t stream) {
  FOR_EACH(tick, clock)
    if (tick->stream == stream) return tick;
  return NULL;
}

bool clock_covers(Clock clock, Tick tick) {
  const Tick *known = tick_of(clock, tick.stream);
  return known && known->time >= tick.time;
}

void clock_include(Clock *clock, Tick tick) {
  Tick *known = tick_of(*clock, tick.stream);
  if (!known)
    arrput(*clock, tick);
  else if (known->time < tick.time)
    *known = tick;
}

void clock_join(Clock *clock, Clock other, Clock finished) {
  if (other != *clock)
    FOR_EACH(tick, other) clock_include(clock, *tick);
  for (ptrdiff_t i = arrlen(*clock) - 1; i >= 0; --i)
    if (clock_covers(finished, (*clock)[i])) arrdelswap(*clock, i);
}
