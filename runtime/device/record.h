// Writes raw records to the log that the host reads: no text and no call. Of the inquiry, only the question
// outlasts that.
#pragma once

#include "inquiry.h"

// Records the first fault in a launch of each kind at each site, and counts the threads of the others.
// The module must have its channel.
void record_fault(Inquiry inquiry, FaultKind kind, bool is_waived);

// Correct programs get here too, so it uses no atomic. Threads that race write the same record, but for the
// access that they describe and their own indices.
void record_observation(Inquiry inquiry, Observation observation);
