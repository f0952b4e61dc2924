// Builds the checked forms of a function: a kernel's entry, twins and plans, and the others' checked bodies.
#pragma once

#include "subject.h"

void instrument_kernel(Device *device, const FlatCopy *flat);

// For functions that are called through a pointer or from another file. The others are only searched for
// warnings.
void instrument_other(Device *device, const FlatCopy *flat, bool is_entry);
