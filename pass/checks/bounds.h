// Decides whether an access stays inside an object, by bounding its offset from the root under its guard.
//
// The span holds every byte that any thread can touch, whatever memory holds. So an access is in bounds if
// its span is. A span that leaves the object proves nothing, and the device then checks the access.
#pragma once

#include "table.h"

// `root` may be a member array. With null, it is any of the pointer's roots.
Check decide_bounds(Analysis *analysis, const Access *access, Value root);
