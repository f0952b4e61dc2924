// Judges the accesses that the device performed without being able to vouch for them. The caller holds the
// lock.
#pragma once

#include "host/kernels/kernels.h"

// Returns whether the access was a fault, and then gives the question its object. Either way the
// table learns what the host has found, so that the device can decide the next such access by itself.
// The kernel may be null.
bool judge_observation(Context *context, const Kernel *kernel, Observation observation, Question *access);
