#include "pass.h"

#include "device.h"
#include "host/api_calls.h"

#include <string.h>

void gpubounds_instrument(LLVMModuleRef module, const Compiler *compiler) {
  Unit unit = unit_open(module, compiler);
  if (starts_with(LLVMGetTarget(module), "nvptx64"))
    instrument_device(&unit);
  else
    redirect_api_calls(&unit);
  unit_close(&unit);
}
