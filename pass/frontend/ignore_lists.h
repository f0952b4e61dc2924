// Lists of files and functions to leave alone, in the format of Clang's sanitizers.
#pragma once

#include "pass.h"

void read_ignore_list(Compiler *compiler, const char *path);
// A list names a function by its mangled name, or its plain one with or without the return type.
bool is_on_ignore_list(const Compiler *compiler, const Location *location);
