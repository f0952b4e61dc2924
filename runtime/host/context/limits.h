// Checks take room on the device's stack and heap. This adds it to the program's limits, and hides that it
// did. The caller holds the lock.
#pragma once

#include "context.h"

// From now on the context has kernels whose stack depth the compiler could not know. Raising the limit waits
// for the device, so it is put off while a kernel may be waiting in turn: call this again before each such
// launch.
void make_room_on_stack(Context *context);
// Gives that room up, when memory has run out. Returns whether there was any.
bool give_up_room_on_stack(Context *context);

// Call this before a kernel that may call malloc. It also makes the device's record of its heap.
void make_room_on_heap(Context *context);

// Call this when the program has set a limit.
void note_limit_set(Context *context, CUlimit limit);
// What the program should be told instead of the driver's answer.
size_t programs_limit(const Context *context, CUlimit limit, size_t answer);
