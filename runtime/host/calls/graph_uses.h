// Reports uses of the graphs' own allocations after their free. The caller holds the lock.
#pragma once

#include "call.h"
#include "host/kernels/memory_events.h"

// Takes an array.
void check_memory_events(Call *call, const MemoryEvent *events);

// These are for work that is sent to a stream, and not captured.
void check_launch_for_graph_memory(Call *call, const Kernel *kernel);
void check_copy_for_graph_memory(Call *call, Copy copy);
