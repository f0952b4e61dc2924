// Tells whether the host's compiler run could refuse a file that the device's accepts, as for a call to the
// wrong side. It errs toward yes: any assembly, device function or dependence on the architecture counts.
#pragma once

#include "ir/ir.h"

// `host_code` is what the device's run made of the host's functions.
bool sides_may_differ(LLVMModuleRef host_code);
