// Decides whether an access is aligned, by the congruence of its address. Variables are given the alignment
// that their accesses need, so their offsets alone decide; an argument's address is known at launch.
#pragma once

#include "table.h"

// The access's bounds must be decided.
void decide_alignment(Analysis *analysis, Access *access);
