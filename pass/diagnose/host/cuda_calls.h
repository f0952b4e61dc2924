// What the calls that allocate, copy, free and launch do, and when they are faults.
#pragma once

#include "state.h"

// Whether `function` is a kernel, or one of those CUDA functions.
bool is_cuda_function(Value function);
// Whether `value` calls a CUDA allocator, which keeps no pointer to where it stores its result.
bool is_cuda_allocation(Value value);

// Returns false if nothing is known of `callee`. It knows the host's allocators too.
bool run_modelled_call(HostAnalysis *host, State *state, Value call, Value callee, AbstractValue *result);

// The object of a known pointer, as a finding describes it.
Pointee pointee_of(HostAnalysis *host, const State *state, AbstractValue pointer);
