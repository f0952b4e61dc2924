// Decides, from Clang's command line, what the plugin does in one run of the compiler.
#pragma once

#include "pass.h"

// Defined while Clang reads the CUDA headers that come before every file.
#define PRELUDE_MACRO "__GPUBOUNDS_IN_PRELUDE"

// Each list ends in a null.
typedef struct {
  const char *const *options;  // The plugin's. They must live as long as the compiler.
  const char *const *macros;   // Of -D and -U.
  const char *const *includes; // Of -include.
  const char *architecture;    // Such as "sm_90a".
  bool is_cuda, is_device;
  bool only_checks_syntax, skips_passes;
  bool makes_precompiled_header, uses_precompiled_header;
} Invocation;

typedef struct {
  const char *header_folder; // To search for the compatibility headers. Null if they are not to be added.
  bool respells;
  bool adapts_code;  // Places large constants as nvcc does, and puts off the texture header.
  bool skips_bodies; // Of the device functions in Clang's CUDA headers.
  bool runs_pass;
  bool adds_checks;
  bool warns_privately; // From a module of its own, since the pass gives no warnings.
} Setup;

// Also fills in what the options and the invocation say of `compiler`, whose callbacks must be set.
Setup set_up(Compiler *compiler, const Invocation *invocation);
// Clang's text before the main file, with the plugin's added. The caller frees it.
char *extend_predefines(const Compiler *compiler, const Setup *setup, const char *predefines);
// The folder of headers that nvcc searches with this one and Clang does not, or null. The caller frees it.
char *companion_folder(const char *folder);
