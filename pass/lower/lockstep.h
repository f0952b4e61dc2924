// Finds the waits that no fault can turn into a hang. If a loop's count is fixed when it starts, and each of
// its iterations comes to the same barriers and warp operations whatever it reads, then all threads get
// through it as they would unchecked. With no trap in the kernel, faults within it can be recorded after it.
//
// It is only done for loops of matrix products. Their fragments fill the registers, so a call that might
// write a record would spill them in every iteration.
#pragma once

#include "form.h"

// Returns whether the loop is one, and then marks its waits. Faults from before it must be recorded at its
// start.
bool mark_lockstep_loop(Form *twin, const Loop *loop);
bool is_lockstep_wait(Value instruction);
