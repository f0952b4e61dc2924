// Looks for one execution of an access that certainly takes place, and is a fault.
#pragma once

#include "checks/table.h"
#include "trial.h"

// Returns false if the access is in too many loops. Nothing is chosen at first.
bool inquiry_create(Setting *setting, Value marker, Inquiry *inquiry);
// All that the inquiry's variables can be.
Box whole_box(Inquiry *inquiry);

// Both fill in the kind, the pointee, the offset, the width and the witness. The first also finds null, wild
// and freed pointers.
bool find_faulty_address(Inquiry *inquiry, const Access *access, Finding *finding);
bool find_misaligned_address(Inquiry *inquiry, const Access *access, Finding *finding);
