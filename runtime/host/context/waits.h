// Every call of the runtime's that waits for the program's kernels is made here. A kernel may be waiting for
// the host, so they are for calls of the program's that wait anyway, for memory that has run out, and for the
// end.
#pragma once

#include "context.h"

// Memory that the runtime has to free.
typedef struct {
  Context *context;
  uint64_t base;
  bool is_pinned;
} Garbage;

// The caller holds the lock for all of these. The first three give it up while they wait.
void free_garbage(const Garbage *garbage);

// Waits and fails as freeing one of the context's blocks would. `own_free` is the program's function for
// that. Returns CUDA_ERROR_OUT_OF_MEMORY if it cannot.
int wait_as_free_does(Context *context, bool is_pinned, int (*own_free)(uint64_t pointer));

void wait_for_context(Context *context);

// Waits for the context's kernels, but not for one that never ends. Returns whether it did not give up.
bool wait_briefly_for(Context *context, int seconds);

// A thread of the program's that frees memory holds the driver's lock for as long as it waits. Between these,
// such a context is marked unreachable. They are for the watchdog, which must not be held up.
void probe_contexts(void);
void end_probing(void);

// Only call this where no kernel can be waiting for the host. Returns whether there was room.
bool set_stack_limit(Context *context, size_t size);

// Call this before the program's first capture, which wait_as_free_does could otherwise break.
void let_waits_begin(void);
