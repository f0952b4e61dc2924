// Finds the accesses whose only check on the device is that of one index into an argument or a variable.
//
// The indices that stay inside the object form one interval (common/subscript.h), which the runtime or the
// compiler works out. The check is then a subtraction and a comparison, mostly of 32 bits.
#pragma once

#include "table.h"

void find_subscripts(Roots *roots, Access *accesses);
