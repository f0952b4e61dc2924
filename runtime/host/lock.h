// The one lock over all of the runtime's state. The program's own CUDA calls are made outside it.
#pragma once

#include <stdbool.h>

void lock_runtime(void);
void unlock_runtime(void);
bool this_thread_holds_lock(void);
