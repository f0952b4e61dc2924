// Linked into every checked object file, to bring in the runtime: `-fplugin=` does not reach the linker.
#include "common/abi.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <sysexits.h>
#include <unistd.h>

// Defined by the pass: the runtime that lay beside the plugin.
extern const char __gpubounds_installed_runtime[];

static const RuntimeInterface *runtime;

static const RuntimeInterface *attach(const char *path, bool *was_found) {
  void *library = dlopen(path, RTLD_NOW);
  if (!library) return NULL;
  *was_found = true;
  AttachFunction *function = (AttachFunction *)dlsym(library, RUNTIME_ATTACH_SYMBOL);
  const RuntimeInterface *interface = function ? function(GPUBOUNDS_ABI_VERSION) : NULL;
  if (!interface) dlclose(library);
  return interface;
}

// Runs before the program's own constructors, so that the runtime sees their CUDA calls.
__attribute__((constructor(101), noinline)) static void load_runtime(void) {
  bool was_found = false;
  if (!runtime) runtime = attach(__gpubounds_installed_runtime, &was_found);
  if (!runtime) runtime = attach(RUNTIME_LIBRARY_NAME, &was_found);
  if (runtime) return;
  if (was_found)
    dprintf(STDERR_FILENO,
            "gpubounds: the " RUNTIME_LIBRARY_NAME " that was found does not match this program.\n"
            "Rebuild the program, or add the folder of the gpubounds that built it to LD_LIBRARY_PATH.\n");
  else
    dprintf(STDERR_FILENO,
            "gpubounds: cannot load the runtime: %s\n"
            "Install gpubounds so that %s exists, or add the folder of " RUNTIME_LIBRARY_NAME
            " to LD_LIBRARY_PATH.\n",
            dlerror(), __gpubounds_installed_runtime);
  _exit(EX_CONFIG);
}

// These are inlined, so that the runtime finds the program's frame right above its own.
__attribute__((always_inline, disable_tail_calls)) void *
__gpubounds_enter(ApiImport *import, const SourceFrame *site, const void *arguments) {
  if (!runtime) load_runtime();
  return runtime->enter(import, site, arguments);
}

__attribute__((always_inline)) int __gpubounds_leave(int result) { return runtime->leave(result); }

__attribute__((always_inline)) int __gpubounds_end(int status) {
  return runtime ? runtime->end(status) : status;
}

__attribute__((always_inline)) void __gpubounds_flush(void) {
  if (runtime) runtime->flush();
}

// The pass calls this only after the optimiser has run, so it has to be kept until then.
__attribute__((used)) static void __gpubounds_derive(uint64_t base, uint64_t pointer, int may_be_distance,
                                                     uint64_t place) {
  if (__builtin_expect(runtime && runtime->gpu_pages[gpu_page_of(base)], 0))
    runtime->derive(base, pointer, may_be_distance, place);
}
