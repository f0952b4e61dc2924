// The ways in which a user turns a warning off: by option, by ignore list and by comment.
#pragma once

#include "common/fault.h"
#include "pass.h"

// Adds the kinds in a list, which ends with the text or at a closing bracket, as bits. Returns false if it
// holds anything else.
bool read_kinds(const char *list, uint32_t *kinds);
// Whether warnings of this kind are off at any of the places, which is an array.
bool is_silenced(const Compiler *compiler, FaultKind kind, const Location *places);
