#include "pass.h"

#include "device.h"
#include "host/api_calls.h"
#include "host/derivations.h"
#include "nvcc/lowering.h"
#include "nvcc/unroll_limit.h"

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

void gpubounds_prepare_loop(const Loop *loop, unsigned trips) { limit_unrolling(loop, trips); }

void gpubounds_warn(LLVMModuleRef module, const Compiler *compiler) {
  Unit unit = unit_open(module, compiler);
  examine_device(&unit);
  unit_close(&unit);
}
