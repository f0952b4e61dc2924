// A suppressed fault must not change the program's results, so the device has to know of it before it
// happens. The host matches the suppressions against each site of a kernel under the stack of its launch, and
// gives the device the sites that match. They count only while the launch's stream holds their gate open. The
// caller holds the lock.
#pragma once

#include "kernels.h"
#include "report/trace.h"

// The bit of the gate for this kernel under this stack, or zero if no suppression can apply.
uint32_t gate_for(Kernel *kernel, const Trace *launch);

// In the stream's order, opens these gates and closes the others.
void set_gates(Context *context, CUstream stream, uint32_t gates);
