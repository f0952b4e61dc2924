// The tensor maps, textures and surfaces that the program has made, and those of them that reach beyond a
// live block. That alone is legal, so such a launch runs the entry, which checks each access. The caller
// holds the lock.
#pragma once

#include "common/descriptor.h"
#include "kernels.h"
#include "report/trace.h"

// A texture's handle belongs to its context; a tensor map has none. With a size of zero, the key stands for
// no block.
void set_descriptor(Context *context, Descriptor descriptor);

typedef struct {
  const Trace *allocation, *release;
} ArrayHistory;

void note_array_made(uint64_t handle, const Trace *allocation);
void note_array_freed(uint64_t handle, const Trace *release);
// Of the last array with this handle that was freed while a texture or a surface was over it.
ArrayHistory history_of_array(uint64_t handle);

uint32_t box_bytes_of_map(const void *map);

// Sends to the device the suspect ones that the launch may use, and returns whether there are any. For a
// launch that has no twin, it also sends the tensor maps among its arguments, whose boxes the entry has to
// know.
bool send_suspect_descriptors(Kernel *kernel, const LaunchValues *values, bool has_twin);
