// Asks the driver and the system about addresses whose allocation or free the runtime may not have seen.
// The caller holds the lock.
#pragma once

#include "blocks.h"

// Zero if the driver knows no allocation there.
uint64_t buffer_id_at(uint64_t address);

bool is_host_readable(uint64_t address);

// Removes the block if its memory is now something else. Returns whether it stays.
bool confirm_block(Block *block);
// Confirms a bounded number of blocks, in turn.
void confirm_some_blocks(void);

// The object that a kernel's argument points into. One that is new is added to the blocks.
// `*is_stable` is cleared if the answer can change without any block changing.
Object identify_argument(uint64_t address, bool reads_pageable_memory, bool *is_stable);

void find_host_only_ranges(AddressRange ranges[CHANNEL_HOST_RANGES]);
