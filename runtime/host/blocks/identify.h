// Asks the driver and the system about addresses whose allocation or free the runtime may not have seen.
// The caller holds the lock.
#pragma once

#include "blocks.h"
#include "host/context/context.h"

// Zero if the driver knows no allocation there.
uint64_t buffer_id_at(uint64_t address);

bool is_host_readable(uint64_t address);

// Removes the block if its memory is now something else. Returns whether it stays.
bool confirm_block(Block *block);
// The first confirms a bounded number of blocks, in turn.
void confirm_some_blocks(void);
void confirm_all_blocks(void);

// The block at `address`, confirmed, or else a new one as the driver describes it. Null if it knows none.
Block *adopt_block_at(uint64_t address);
// Call this when modules come or go, since their variables do too.
void confirm_adopted_blocks(void);

// Whether an address that the driver does not know is certain to be none of the program's GPU memory.
bool is_in_no_mapping(const Context *context, uint64_t address);

// The object that a kernel's argument points into, as the context sees it. One that is new is added to the
// blocks.
// `*is_stable` is cleared if the answer can change without any block changing.
Object identify_argument(Context *context, uint64_t address, bool *is_stable);

void find_host_only_ranges(AddressRange ranges[CHANNEL_HOST_RANGES]);
