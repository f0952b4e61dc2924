// Which contexts may access a block of another GPU. The driver is asked, since there are many ways to allow
// it. The caller holds the lock.
#pragma once

#include "blocks.h"
#include "host/context/context.h"

void review_access_of(Block *block, const Context *context);

// These do it for all contexts, if the runtime is sure to hear of every change.
void review_access(Block *block);
void review_all_access(void);
