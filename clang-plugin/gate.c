// This is gpubounds.so. The plugin proper uses the C++ of one version of Clang, and another version would
// refuse it over a mangled name, or crash in it. So it is loaded only into the right one.
#include <dlfcn.h>
#include <err.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void load_plugin(void) {
  void (*get_version)(unsigned *, unsigned *, unsigned *) = dlsym(RTLD_DEFAULT, "LLVMGetVersion");
  unsigned major = 0;
  if (get_version) get_version(&major, NULL, NULL);
  if (major != LLVM_MAJOR_VERSION)
    errx(
        EXIT_FAILURE,
        "error: gpubounds needs Clang %1$d, and this compiler is another. Use clang++-%1$d or gpubounds-nvcc",
        LLVM_MAJOR_VERSION);
  Dl_info self;
  char *file = dladdr((void *)load_plugin, &self) ? realpath(self.dli_fname, NULL) : NULL;
  char *plugin = NULL;
  if (!file || asprintf(&plugin, "%s/gpubounds/plugin.so", dirname(file)) < 0)
    err(EXIT_FAILURE, "error: gpubounds cannot find itself");
  if (!dlopen(plugin, RTLD_LAZY))
    errx(EXIT_FAILURE, "error: gpubounds is incomplete, or was built for another build of Clang %u: %s",
         major, dlerror());
  free(plugin);
  free(file);
}
