// Checks the accesses that may come after their variable's scope has ended. A flag follows the variable's
// lifetime markers, and those then go, so that no other variable takes its memory. The access is therefore
// safe to perform, and gives what it gives unchecked. No address is taken, so the variable can stay in
// registers.
#pragma once

#include "form.h"

// Adds an access with a check of PROPERTY_LIFETIME before each such access.
void check_lifetimes(Form *form);
// Runs once the scope has read the markers too.
void extend_lifetimes(Form *form);
