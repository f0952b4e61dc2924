// Finds the hooks of a CUDA function. Each file that follows some functions lists them in a table of its own.
#pragma once

#include "call.h"

#define REPLACED_BY(function) .replacement = (void (*)(void))(function)

#define BOTH_APIS(name, ...)                                                                                 \
  {"cuda" name, __VA_ARGS__}, { "cu" name, __VA_ARGS__ }

// Each ends with an entry that has no name.
extern const Hooks allocation_hooks[], api_error_hooks[], context_hooks[], copy_hooks[], descriptor_hooks[],
    free_hooks[], graph_hooks[], kernel_query_hooks[], launch_hooks[], mapping_hooks[], memory_query_hooks[],
    slice_hooks[], stream_hooks[];

// Suffixes such as _v2 and _ptsz make no difference. A function with no hooks gets an entry with no name.
const Hooks *hooks_for(const char *name);

size_t length_without_suffix(const char *name);
