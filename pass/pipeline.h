// The steps that each device function goes through, once its calls are inlined: see docs/architecture.md.
#pragma once

#include "subject.h"

// Ends the compiler with an error if its options name a step that there is not.
void check_step_names(const Compiler *compiler);

// Without `makes_code`, it ends after the warnings.
void run_pipeline(Device *device, FlatCopy *flat, bool makes_code);
