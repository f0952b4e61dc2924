#include "preloading.h"

#include "commands.h"
#include "environment.h"
#include "support/files.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void append_to_variable(const char *variable, const char *item) {
  const char *old = getenv(variable);
  setenv(variable, old && *old ? format("%s:%s", old, item) : item, true);
}

void preload_into_children(const Toolchain *toolchain) {
  // LD_PRELOAD cannot name a path with a space or a colon, which an installation's may have.
  const char *library = installed_file("lib/gpubounds/libgpubounds_build.so");
  const char *link = strpbrk(library, " :") ? format("%s/preload.so", scratch_folder()) : NULL;
  if (!exists(library) || (link && symlink(library, link))) err(EXIT_TROUBLE, "cannot use %s", library);
  append_to_variable("LD_PRELOAD", link ? link : library);
  append_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
  if (openmp_library(toolchain)) setenv(OPENMP_VARIABLE, openmp_library(toolchain), true);
}
