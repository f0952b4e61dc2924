// In the twin, a failed check only notes its fault in local memory, and the thread records it when it ends.
// A call between two loads would keep them from overlapping, which costs far more than the comparison.
#pragma once

#include "comparisons.h"

enum { DEFERRED_FAULT_LIMIT = 32 };

// Builds the note at the builder's position.
void defer_fault(Emitter *emitter, const Test *test);

// Where another thread may be waiting for this one, tells it of the fault at once.
void announce_fault(Emitter *emitter);

// Whether this thread has noted a fault.
Value build_has_deferred_fault(Emitter *emitter);

// Records the noted faults wherever the thread can end.
void record_deferred_faults(Emitter *emitter);
