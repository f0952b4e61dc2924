// A thread that reports what the program's threads do not: the faults of kernels that nobody waits for, and
// all that is left when a signal or _exit ends the process, or a fault has left the GPU busy for ever.
#pragma once

// Starts the thread if need be, and gets in front of the program's signal handlers. The caller holds the
// lock.
void keep_watch(void);

// For an exit that runs no handlers. Returns the status to end with. It is safe in a signal handler.
int end_run_abruptly(int status);
// For a process that is about to be replaced. It is as safe.
void report_faults_so_far(void);
