// The host's side of tracking the device heap. The caller holds the lock.
#pragma once

#include "common/heap_layout.h"
#include "context.h"

// Returns a device pointer, or null if there is no room for the record.
Heap *create_heap_record(Context *context);

// The first notes the live blocks while the context still answers; the second reports them.
void read_heap_blocks(Context *context);
void report_heap_leaks(Context *context);
