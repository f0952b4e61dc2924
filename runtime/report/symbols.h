// Gives names to host addresses and mangled functions.
#pragma once

#include "trace.h"

// Returns a new array, innermost frame first, which ends at `main`.
Frame *frames_of_trace(const Trace *trace);

// The caller frees the results. The second is cut down to fit a line.
char *demangle(const char *name);
char *short_name(const char *mangled);
