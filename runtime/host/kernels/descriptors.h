// The tensor maps and texture objects that the program has made, and those of them that reach beyond a live
// block. That alone is legal, so such a launch runs the entry, which checks each access. The caller holds the
// lock.
#pragma once

#include "common/descriptor.h"
#include "kernels.h"

// A texture's handle belongs to its context; a tensor map has none. With a size of zero, the key stands for
// no block.
void set_descriptor(Context *context, Descriptor descriptor);

// Sends to the device the suspect ones that the launch may use, and returns whether there are any.
bool send_suspect_descriptors(Kernel *kernel, const LaunchValues *values);
