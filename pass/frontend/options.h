// Reads the plugin's options, which Clang takes as -fplugin-arg-gpubounds-OPTION.
#pragma once

#include "pass.h"

// The compiler keeps pointers into `option`.
void read_option(Compiler *compiler, const char *option);
