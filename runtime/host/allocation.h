// Follows allocations and frees. In checked code it also pads blocks and holds freed ones back.
#pragma once

#include "blocks.h"

// Call this for every block that goes. The caller holds the lock.
void forget_block(Block *block, const Block *replacement);
