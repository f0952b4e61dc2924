// Gives names to host addresses and mangled functions.
#pragma once

#include "trace.h"

// Returns a new array, innermost frame first, which ends at `main`.
Frame *frames_of_trace(const Trace *trace);

// The caller frees the result.
char *demangle(const char *name);
