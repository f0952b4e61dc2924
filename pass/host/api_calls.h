// Routes the host code's calls to CUDA through the runtime.
#pragma once

#include "ir/unit.h"

void redirect_api_calls(Unit *unit);
