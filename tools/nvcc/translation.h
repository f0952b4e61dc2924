// Turns an nvcc command line into the flags of Clang and the tools after it.
#pragma once

#include "targets.h"

typedef struct {
  Words flags[FATBINARY + 1]; // By Effect. They name no input, output, phase or dependency file.
  Target *targets;
  const char *problem; // Why the line cannot be honoured, or null.
} Translation;

Translation translate_nvcc_line(const NvccLine *line, const Toolchain *toolchain);
// Clang for the device code of `target`, or for the host's if that is null. Add a phase, an output and a
// source.
Words side_command(const Toolchain *toolchain, const Translation *translation, const Target *target);
