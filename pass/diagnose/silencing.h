// The ways in which a user turns a warning off: by option, by ignore list and by comment.
#pragma once

#include "common/fault.h"
#include "pass.h"

// Whether warnings of this kind are off at any of the places, which is an array.
bool is_silenced(const Compiler *compiler, FaultKind kind, const Location *places);
