// The start and the end of a run.
#pragma once

// Call this once CUDA is initialised: the last faults have to be collected before it shuts down.
void watch_for_exit(void);

// Prints the summary, and returns the status that the process should end with. The caller holds the lock.
int finish_run(int status);
