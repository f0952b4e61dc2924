#include "conditionals.h"

#include "common/array.h"

#include <string.h>

// Clang keeps the names alive.
struct MacroName {
  const char *key;
  bool value;
};

// Such as __CUDA_ARCH__ and __CUDA_ARCH_SPECIFIC__.
static bool is_device_macro(const char *name) {
  static const char prefix[] = "__CUDA_ARCH_";
  return !strncmp(name, prefix, strlen(prefix)) && strcmp(name, "__CUDA_ARCH_LIST__") != 0;
}

// Only the host gets -fopenmp.
static bool is_dependent(Conditionals *conditionals, const char *name) {
  return is_device_macro(name) || !strcmp(name, "_OPENMP") ||
         (conditionals->derived && shget(conditionals->derived, name));
}

bool note_macro_use(Conditionals *conditionals, const char *name, bool is_in_condition) {
  if (!is_dependent(conditionals, name)) return false;
  conditionals->is_tested |= is_in_condition;
  return !is_in_condition;
}

void note_macro_definition(Conditionals *conditionals, const char *name) {
  FOR_EACH(is_open_dependent, conditionals->open)
    if (*is_open_dependent) shput(conditionals->derived, name, true);
}

void note_if(Conditionals *conditionals) {
  arrput(conditionals->open, false);
  note_elif(conditionals);
}

void note_elif(Conditionals *conditionals) {
  if (arrlen(conditionals->open)) arrlast(conditionals->open) |= conditionals->is_tested;
  conditionals->is_tested = false;
}

bool note_endif(Conditionals *conditionals) {
  return arrlen(conditionals->open) && arrpop(conditionals->open);
}

void conditionals_free(Conditionals *conditionals) {
  shfree(conditionals->derived);
  arrfree(conditionals->open);
}
