// Follows the preprocessor's conditionals, to tell which source text the host's compiler run reads
// differently from the device's: what depends on __CUDA_ARCH__, its kin or _OPENMP, also through other
// macros.
#pragma once

#include <stdbool.h>

// A zeroed one stands at the start of a file.
typedef struct {
  struct MacroName *derived; // The macros that were defined under a dependent conditional.
  bool *open;                // Whether each open conditional is dependent.
  bool is_tested;            // The directive that is being read names a dependent macro.
} Conditionals;

// Returns whether the text at the use is dependent. Call this only for the program's own text: system headers
// mean the same on both sides.
bool note_macro_use(Conditionals *conditionals, const char *name, bool is_in_condition);
void note_macro_definition(Conditionals *conditionals, const char *name);
// Each of these follows the uses in its condition.
void note_if(Conditionals *conditionals);
void note_elif(Conditionals *conditionals);
// Returns whether the text of the whole conditional is dependent.
bool note_endif(Conditionals *conditionals);
void conditionals_free(Conditionals *conditionals);
