// Follows the calls that end a context or set its limits. The caller holds the lock.
#pragma once

#include "host/context/context.h"

// Learns all that only a living context can tell.
void take_last_look(Context *context);
