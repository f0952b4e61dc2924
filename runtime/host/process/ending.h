// The last words of a run, however it ends. The caller holds the lock.
#pragma once

#include "signals.h"

// These give the kernels that are still running a little time. The second then learns all that they can tell.
void wait_for_kernels(void);
void collect_last_faults(int patience_seconds);

void report_crash(const Signal *crash);

// Prints the summary, and returns the status that the process should end with.
int finish_run(int status);
