// Compiles one CUDA source through nvcc's own steps, with Clang in place of its front ends.
#pragma once

#include "translation.h"

typedef enum { PREPROCESS, DEPENDENCIES, PTX, CUBIN, FATBIN, OBJECT, LINK } Phase;

typedef struct {
  const NvccLine *line;
  Toolchain toolchain;
  Translation translation;
  Phase phase;
} Compilation;

Phase phase_of(const NvccLine *line);
// Where nvcc would put the phase's result; "-" is stdout.
const char *output_for(const Compilation *compilation, const char *source);
// For LINK it makes an object. Ends the command if a step fails.
void compile_source(const Compilation *compilation, const char *source, const char *output);
