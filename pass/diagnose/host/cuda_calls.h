// Models of the library functions that allocate, copy, free and launch: their effect on the abstract state,
// and when a call is a fault. They are taken to succeed. A fault is reported only if it follows from values
// that hold on every path to the call.
#pragma once

#include "state.h"

// Whether `function` is a kernel, or one of those CUDA functions.
bool is_cuda_function(Value function);
// Whether `value` calls a CUDA allocator, which keeps no pointer to where it stores its result.
bool is_cuda_allocation(Value value);

// Returns false if `callee` has no model. The host's own allocators have one too.
bool run_modelled_call(HostAnalysis *host, State *state, Value call, Value callee, AbstractValue *result);

// The object of a known pointer, as a finding describes it.
Pointee pointee_of(HostAnalysis *host, const State *state, AbstractValue pointer);
