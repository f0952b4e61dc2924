#include "paths.h"

#include "support/words.h"

#include <stdlib.h>
#include <string.h>

const char *shortest_path(const char *path) {
  const char *folder = realpath(".", NULL);
  const char *here = format("%s/", folder ? folder : ".");
  const char *real = realpath(path, NULL);
  if (!real) return path;
  return has_prefix(real, here) ? real + strlen(here) : real;
}
