// Follows memory that is mapped or registered in pieces, and memory that graphs own.
#pragma once

#include "blocks.h"

// The caller holds the lock.
Block *add_graph_block(Block block);
