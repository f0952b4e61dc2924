// Finds the object at an address, in whichever record knows its kind of memory.
#pragma once

#include "target.h"

Object find_object(uint64_t address, const Scope *scope);

// Whether an address that no object holds is certain to be unreadable.
bool is_unreadable(uint64_t address);

void count_unknown_access(void);
