#include "pass.h"

#include "device.h"
#include "host/api_calls.h"
#include "host/derivations.h"
#include "nvcc/lowering.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool has_device_only_flag(const char *command_line) {
  FILE *file = fopen(command_line, "re");
  if (!file) return false;
  char *word = NULL;
  size_t room = 0;
  bool found = false;
  while (!found && getdelim(&word, &room, '\0', file) > 0)
    found = !strcmp(word, "--cuda-device-only") || !strcmp(word, "--offload-device-only");
  free(word);
  fclose(file);
  return found;
}

void gpubounds_instrument(LLVMModuleRef module, const Compiler *compiler) {
  Unit unit = unit_open(module, compiler);
  bool is_device = starts_with(LLVMGetTarget(module), "nvptx64");
  lower_nvcc_features(&unit, is_device);
  if (!compiler->only_warns) (is_device ? instrument_device : redirect_api_calls)(&unit);
  unit_close(&unit);
}

void gpubounds_instrument_late(LLVMModuleRef module, const Compiler *compiler) {
  Unit unit = unit_open(module, compiler);
  announce_derivations(&unit);
  unit_close(&unit);
}

// The driver does not tell the compiler proper, which runs in its process or in a child of it.
bool gpubounds_is_device_only(void) {
  char parent[64];
  (void)snprintf(parent, sizeof parent, "/proc/%d/cmdline", getppid());
  return has_device_only_flag("/proc/self/cmdline") || has_device_only_flag(parent);
}

void gpubounds_warn(LLVMModuleRef module, const Compiler *compiler) {
  Unit unit = unit_open(module, compiler);
  examine_device(&unit);
  unit_close(&unit);
}
