// Finds the accesses that are faults whenever they run, by what the guards say of their ranges.
#pragma once

#include "checks/table.h"
#include "setting.h"

// Fills in the kind, the pointee and the offset. `release` gets the place that ended the object's life.
bool is_fault_every_time(Setting *setting, const Access *access, Finding *finding, Stack *release);
