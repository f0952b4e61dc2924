// Turns the markers of one flat function into checks.
#pragma once

#include "emitter.h"

// A call that has to go to `callee` instead, with the inquiry and the scope as two more arguments.
typedef struct {
  Value call, callee;
} ScopedCall;

// The caller sets the emitter's fields up to `caller_scope`. Returns whether the checks need the device's
// table.
bool instrument_function(Emitter *emitter, const Access *accesses, const ScopedCall *calls);

// Whether the function calls malloc or free.
bool uses_heap(Value function);
