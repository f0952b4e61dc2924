// The transfer functions of the host's instructions, other than terminators and calls that are followed or
// modelled. Whatever they cannot express gives top and lets its operands escape, and whatever may run other
// code forgets the memory that has escaped.
#pragma once

#include "state.h"

AbstractValue run_instruction(HostAnalysis *host, State *state, Value instruction);

// A call that is not followed into `callee`, which is null if it is not known.
AbstractValue run_opaque_call(HostAnalysis *host, State *state, Value call, Value callee);

// A new local that holds the `size` bytes at `pointer`.
AbstractValue local_copy(HostAnalysis *host, State *state, AbstractValue pointer, int64_t size);
