// Gives each region its two copies: one without the checks that its test stands for, and one with them.
#pragma once

#include "versioning.h"

// The accesses must be predicated already.
void copy_regions(Form *form);
