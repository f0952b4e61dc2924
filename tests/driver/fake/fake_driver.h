// A libcuda.so.1 without a GPU. A call that would wait for ever, would invalidate a capture or is not
// implemented ends the process with its name. The environment shapes it:
//   FAKE_CUDA_DEVICES=N            N devices instead of one.
//   FAKE_CUDA_EAGER=1              Work runs as it is queued, instead of as late as it can.
//   CUDA_DEVICE_MAX_CONNECTIONS=1  A context's work starts in the order of queueing, whatever the streams.
#pragma once

#include <cuda.h>

enum { FAKE_MEMORY_SIZE = 1 << 30 }; // Of each device.

// The sizes of the device's plain and pool blocks, as they were asked for.
__attribute__((visibility("default"))) size_t fake_bytes_in_use(CUdevice device);
