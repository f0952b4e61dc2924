// Writes faults to the log that the host reads.
#pragma once

#include "inquiry.h"

// Describes the first occurrence in a launch of each kind at each site, and counts the threads of the others.
// The kind may also be an observation. Only a dropped access can make a kernel run away.
void record_fault(Inquiry inquiry, bool is_dropped);
