// The one lock over all of the runtime's state. The program's own CUDA calls are made outside it.
#pragma once

#include <stdbool.h>
#include <time.h>

void lock_runtime(void);
// Returns false if the time came first.
bool lock_runtime_before(struct timespec deadline);
void unlock_runtime(void);
bool this_thread_holds_lock(void);
