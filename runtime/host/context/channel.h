// The memory through which a context's kernels and the runtime talk. The caller holds the lock.
#pragma once

#include "context.h"

#define CHANNEL_FIELD(context, field) ((context)->channel + offsetof(Channel, field))

// Returns false if there is no room. It may then be called again.
bool open_channel(Context *context);
void send_header(Context *context);

// Lets the module's kernels record faults.
void connect_module(Context *context, CUmodule module);
// Zero if it has none.
CUdeviceptr address_of_symbol(const Context *context, CUmodule module, const char *name);
