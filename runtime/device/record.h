// Writes faults to the log that the host reads.
#pragma once

#include "common/fault.h"
#include "target.h"

// Describes the first occurrence of each kind at each site, and counts the threads of the others.
void record_fault(const Site *site, FaultKind kind, uint64_t address, uint64_t width, uint64_t origin,
                  Object object);
