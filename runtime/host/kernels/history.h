// Recent launches. A fault's record does not say which launch made it, but it has the kernel, the shape and
// the pointer. The caller holds the lock.
#pragma once

#include "kernels.h"
#include "report/trace.h"

// Call this for a launch that may record a fault, after its twin was chosen.
void remember_launch(const Kernel *kernel, const LaunchValues *values, const Trace *trace, bool has_waivers);

// Call this when the logs have been read.
void note_reading(void);

typedef struct {
  const Kernel *kernel; // Null unless it is certain.
  const Trace *trace;
} FoundLaunch;

// `function` is the record's outermost frame. The result is zeroed if no launch fits.
FoundLaunch find_launch(const Context *context, const FaultRecord *record, const char *function);
