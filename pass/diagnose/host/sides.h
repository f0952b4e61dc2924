// Tells whether the host's compiler run could refuse a file that the device's accepts.
#pragma once

#include "ir/ir.h"

// `host_code` is what the device's run made of the host's functions.
bool sides_may_differ(LLVMModuleRef host_code);
