// Reports the CUDA calls that fail. The caller holds the lock.
#pragma once

#include "call.h"
#include "report/error.h"

// After one of these, every call in the context fails in the same way.
bool is_sticky(int result);

void report_api_error(Call *call);

// Reports a fault that the call itself commits, with its name and place filled in.
void report_misuse(Call *call, Error error);
