// Preloaded into each process of `gpubounds build`. Makefiles often name nvcc by its full path, which a PATH
// cannot redirect, so the nvcc process itself turns into gpubounds-nvcc before it does anything.
#include "environment.h"

#include <err.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_named(const char *path, const char *name) {
  const char *slash = strrchr(path, '/');
  return !strcmp(slash ? slash + 1 : path, name);
}

static void stand_in_for_nvcc(char *self, int count, char **arguments) {
  char *stand_in = getenv(STAND_IN_VARIABLE);
  if (!stand_in) return;
  // sccache would compile in its server, or answer with an unchecked object.
  if (is_named(self, "sccache") && count > 1 && is_named(arguments[1], "nvcc")) {
    execvp(arguments[1], arguments + 1);
    err(EXIT_FAILURE, "cannot run %s", arguments[1]);
  }
  if (!is_named(self, "nvcc")) return;
  char **command = calloc(count + 3, sizeof *command);
  if (!command) abort();
  command[0] = stand_in;
  command[1] = INSTEAD_OF;
  command[2] = self;
  memcpy(command + 3, arguments + 1, (count - 1) * sizeof *command);
  execv(stand_in, command);
  err(EXIT_FAILURE, "cannot run %s", stand_in);
}

// Code from Clang needs Clang's OpenMP library. That serves GCC's code too, and a program must have only one.
static void replace_openmp(int count, char **arguments) {
  char *library = getenv(OPENMP_VARIABLE);
  for (int i = 1; library && i < count; ++i)
    if (!strcmp(arguments[i], "-lgomp") || is_named(arguments[i], "libgomp.so")) arguments[i] = library;
}

// glibc hands constructors the very arguments that main will get.
__attribute__((constructor)) static void redirect(int count, char **arguments) {
  char self[PATH_MAX];
  if (!count || !realpath("/proc/self/exe", self)) return;
  stand_in_for_nvcc(self, count, arguments);
  if (is_named(self, "collect2")) replace_openmp(count, arguments);
}
