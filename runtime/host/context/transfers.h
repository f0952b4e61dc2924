// The runtime's own copies. They go through its own stream, but that shares a few hardware queues with the
// program's streams, and so can be stuck behind a kernel that waits for the host. So the host never waits for
// them without a limit, and launches are ordered after them on the device. The caller holds the lock.
#pragma once

#include "context.h"

enum { STAGING_BYTES = 256 << 10 };

// These only start the work. `from` is free again at once.
void send_to_device(Context *context, CUdeviceptr to, const void *from, size_t size);
// Returns 0 if there is no room.
CUdeviceptr allocate_on_device(Context *context, size_t size, size_t zeroed);
void free_in_own_stream(Context *context, CUdeviceptr block);

// Makes what is next sent to `stream` see all that was sent so far.
void order_after_transfers(Context *context, CUstream stream);

// These return false if the copies are stuck, or the context has died. The second needs the channel.
bool finish_transfers(Context *context);
bool fetch_from_device(Context *context, void *to, CUdeviceptr from, size_t size);

// The error that every call in the context gives from now on, or zero.
CUresult lasting_error(Context *context);
