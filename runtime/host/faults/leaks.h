// Reports the program's blocks that were never freed. The caller holds the lock.
#pragma once

#include "host/context/context.h"

// With a null context, those of all.
void report_leaks(const Context *context);
