// Hears through CUPTI of the CUDA calls that checked code does not make: those of other files and of
// libraries.
#pragma once

#include <stdbool.h>

// CUPTI takes one subscriber, so this gives way to a profiler. Checking then goes on with what checked code
// shows.
void start_observer(void);
bool has_profiler(void);
