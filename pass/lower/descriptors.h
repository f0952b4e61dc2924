// Accesses through tensor maps and texture objects. The host knows the memory behind each, and sends a launch
// to the entry if one that it may use reaches beyond a live block. So a twin needs no check for them.
#pragma once

#include "form.h"

// The plan's flags that tell of the function's descriptors.
uint32_t describe_descriptors(Unit *unit, Value function);

void check_descriptors(Form *form);
// Replaces the box markers: a twin is told each size, and an entry looks it up.
void find_box_sizes(Form *form);
