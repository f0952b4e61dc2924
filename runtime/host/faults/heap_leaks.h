// Reports the blocks of the device heap that were never freed. The caller holds the lock.
#pragma once

#include "host/context/context.h"

// The first notes the live blocks while the context still answers; the second reports them.
void read_heap_blocks(Context *context);
void report_heap_leaks(Context *context);
