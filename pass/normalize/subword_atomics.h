// An 8-bit or 16-bit atomic is emulated on the aligned word around its element, and that word may stick out
// of the object. This moves the check of such an access from the word to the element.
//
// The word lies in the element's page, so it can be accessed if the element can, and the emulation leaves its
// other bytes as they were. A plain store changes them, so it is still checked as a whole.
#pragma once

#include "ir/unit.h"

void check_elements_of_words(Unit *unit, Value function);
