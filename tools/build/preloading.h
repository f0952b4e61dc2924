#pragma once

#include "toolchain.h"

// Adds to a variable of the environment that holds a list with colons.
void append_to_variable(const char *variable, const char *item);
// Has every process that starts from now on load preload.c.
void preload_into_children(const Toolchain *toolchain);
