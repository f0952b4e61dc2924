// Finds the object at an address, in whichever record knows its kind of memory.
#pragma once

#include "inquiry.h"

void find_object(Inquiry inquiry);

// Whether an address that no object holds is certain to be unreadable.
bool is_unreadable(Inquiry inquiry);

void count_unknown_access(void);
