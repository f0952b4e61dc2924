// Decides the accesses that fail their inline comparison.
#pragma once

#include "inquiry.h"

// Records a fault if the access is one. Returns whether it is to be performed.
bool __gpubounds_judge(Inquiry inquiry, const Scope *scope);
