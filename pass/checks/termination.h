// Says how sure each loop is to end. A dropped read gives zero, which can keep a loop going for ever; and a
// kernel that waits for another must get the same room to run as it had unchecked.
#pragma once

#include "symbolic/analysis.h"

enum { FEW_TRIPS = 1024 };

typedef enum {
  TRIPS_UNKNOWN, // Memory decides whether it goes on.
  TRIPS_COUNTED, // It steps toward a limit, which may be a loaded value.
  TRIPS_BOUNDED, // The launch limits its count.
  TRIPS_FEW,     // In any launch.
} Trips;

// Returns a new map from the header of each loop to its Trips.
Memo classify_loops(Analysis *analysis);

// Whether the function will have more instructions, once `#pragma unroll` has been followed and libdevice
// inlined.
bool grows_beyond(Analysis *analysis, size_t limit);

// Whether a loop of unknown trips may wait for another block, another kernel or the host.
bool polls_global_memory(Roots *roots, Memo *trips);
