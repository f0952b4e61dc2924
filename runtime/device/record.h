// Writes faults to the log that the host reads.
#pragma once

#include "common/fault.h"
#include "inquiry.h"

// Describes the first occurrence of each kind at each site, and counts the threads of the others.
void record_fault(Inquiry inquiry);
