// A program built without the plugin loads two checked libraries, as Python loads its extensions.
#include "modules.h"
#include "scenario.h"

#include <dlfcn.h>

static auto load_launcher(const char *library) {
  void *function = dlsym(dlopen(library, RTLD_NOW | RTLD_LOCAL), "_Z17launch_in_libraryPii");
  REQUIRE(function);
  return reinterpret_cast<void (*)(int *, int)>(function);
}

SCENARIO(two_checked_libraries) {
  Buffer<int> early(4);
  const auto first = load_launcher("libchecked_library.so");
  const auto second = load_launcher("libsecond_library.so");
  Buffer<int> late(4);
  first(late, 4 - fixed); // BUG: out-of-bounds
  second(early, 4 - fixed); // BUG: out-of-bounds
  REQUIRE(early.read()[3] == 7 * fixed && late.read()[3] == 7 * fixed);
}

// OPTIONS: log_path=stderr
// THROUGH: gpubounds run
// WHEN FIXED: cannot check this module's kernels
SCENARIO(checked_module) {
  Buffer<int> p(4);
  run_module("first_module.cubin", p, 4 - fixed); // BUG: out-of-bounds
}
