// Finds the object at an address, in whichever record knows its kind of memory.
#pragma once

#include "inquiry.h"

void find_object(Inquiry inquiry);

// If the table has a note on the pointer `sought`, seeks the block that this names instead.
void follow_note(Inquiry inquiry);

// Makes the found object live if it is freed only for later kernels. Returns whether even its bounds may be
// another kernel's.
bool undo_later_changes(Inquiry inquiry);

// Whether an update of the table is stuck behind this kernel.
bool table_is_behind(void);

// Whether an address that no object holds is certain to be unreadable.
bool is_unreadable(Inquiry inquiry);

void count_unknown_access(void);
