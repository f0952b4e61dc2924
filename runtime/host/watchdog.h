// Ends a run in which a fault has left the GPU busy for ever, in a way that no check on the device can see.
#pragma once

#include "context.h"

// The caller holds the lock.
void watch_for_hang(void);

void note_wait_begins(void);
void note_wait_ends(void);

// Waits for the context's kernels at exit, but not for one that never ends. Returns whether they ended.
// The caller holds the lock.
bool wait_briefly_for(Context *context);
