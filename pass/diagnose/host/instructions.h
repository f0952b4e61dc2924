// Runs the host's instructions, other than those that choose where to go next.
#pragma once

#include "walk.h"

Known run_instruction(Walk *walk, Paths *paths, Value instruction);

// A call that is not followed into `callee`, which is null if it is not known.
Known run_opaque_call(Walk *walk, Paths *paths, Value call, Value callee);

// A new local that holds the `size` bytes at `pointer`.
Known local_copy(Walk *walk, Paths *paths, Known pointer, int64_t size);
