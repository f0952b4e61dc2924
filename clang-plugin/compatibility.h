// Lets Clang accept code that was written for nvcc, where no header can do that.
#pragma once

#include <clang/Frontend/CompilerInstance.h>

// Has each file respelt before Clang reads it.
void attach_respeller(clang::CompilerInstance &instance);
// Adds a folder of system headers, and those that nvcc would search by itself.
void add_header_folders(clang::CompilerInstance &instance, const char *folder);
