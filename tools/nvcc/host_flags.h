// Sorts the flags of -Xcompiler. nvcc's host compiler also preprocesses the device code, so there they decide
// which text is read, but never what code it becomes.
#pragma once

#include "translation.h"

void add_host_compiler_flag(Translation *translation, const char *flag);
