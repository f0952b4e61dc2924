// A thread that reports what the program's threads no longer can: when a signal ends the process, and when
// a fault has left the GPU busy for ever.
#pragma once

#include "context.h"

// Starts the thread if need be, and gets in front of the program's signal handlers. The caller holds the
// lock.
void keep_watch(void);

void note_wait_begins(void);
void note_wait_ends(void);

// Waits for the context's kernels, but not for one that never ends. Returns whether it did not give up.
bool wait_briefly_for(Context *context, int seconds);
