// --coverage for the host code of CUDA files. Clang's counters need Clang's library, but GCC links the
// program, often without passing through here. So each object carries the library, and the linker keeps one
// copy in use.
#pragma once

#include "translation.h"

bool wants_coverage(const Translation *translation);
// Null if it is not installed.
const char *coverage_library(const Toolchain *toolchain);
// Makes Clang's `command` use STEM.gcno and STEM.gcda, in place of the object's name.
void name_coverage_files(Words *command, const char *stem);
// The commands must run one after the other.
Words *steps_to_embed_coverage_library(const Toolchain *toolchain, const char *object);
