#include "driver.h"

#include "report/errors.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sysexits.h>
#include <unistd.h>

Driver driver;
static bool is_loaded;

static void *find(void *library, const char *name) {
  void *function = dlsym(library, name);
  if (function) return function;
  report_note("gpubounds needs a driver for CUDA 12.4 or later, and this one has no %s", name);
  _exit(EX_CONFIG);
}

// cuda.h turns most names into versioned ones, which the second step spells out.
#define QUOTE(name) #name
#define DRIVER_LOOKUP(name) driver.name = (__typeof__(name) *)find(library, QUOTE(name));

static void load_once(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library) return;
  DRIVER_FUNCTIONS(DRIVER_LOOKUP)
  driver.launch = (__typeof__(driver.launch))find(library, OWN_LAUNCH_FUNCTION);
  is_loaded = true;
}

bool driver_load(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load_once);
  return is_loaded;
}
