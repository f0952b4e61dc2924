// Reads a command line as nvcc does, with its option files and the flags of the environment.
#pragma once

#include "build/environment.h"
#include "options.h"
#include "support/words.h"

// An option with its value, an input file, or an option that nvcc does not know.
typedef struct {
  const OptionRow *option; // Its first row. Null for the other two.
  Words words;             // As they were typed.
  const char *value;       // Null for a switch.
  Words values;            // A list's items, or else the value.
  bool is_source;          // An input in CUDA.
} Argument;

typedef struct {
  Argument *arguments;
  const char *problem; // Why the line cannot be read, or null.
} NvccLine;

// `words` lacks the program's name. Option files are looked for from `folder`, which may be null.
NvccLine read_nvcc_line(Words words, const char *folder);

// These take an option's long name.
bool is_option(const Argument *argument, const char *name);
bool has_option(const NvccLine *line, const char *name);
Words option_values(const NvccLine *line, const char *name);
// The last value given, or `otherwise`.
const char *option_value(const NvccLine *line, const char *name, const char *otherwise);

bool is_relocatable(const NvccLine *line);
bool is_input(const Argument *argument);
Words cuda_sources(const NvccLine *line);
