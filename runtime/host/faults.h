// Turns the device's fault records into reports. The caller holds the lock.
#pragma once

#include "kernels.h"
#include "report/trace.h"

// Call this for a launch that may record a fault, so that the report can say where it was made.
void remember_launch(const Kernel *kernel, const LaunchValues *values, const Trace *trace, bool is_proven);

void report_device_faults(void);
// Whether a kernel has recorded a fault, reported or not.
bool any_device_fault(void);
