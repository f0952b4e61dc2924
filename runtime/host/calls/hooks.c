#include "hooks.h"

#include <string.h>

size_t length_without_suffix(const char *name) {
  size_t underscores = strspn(name, "_");
  return underscores + strcspn(name + underscores, "_");
}

const Hooks *hooks_for(const char *name) {
  static const Hooks *const tables[] = {
      allocation_hooks,   api_error_hooks, context_hooks,      copy_hooks,   descriptor_hooks,
      free_hooks,         graph_hooks,     kernel_query_hooks, launch_hooks, mapping_hooks,
      memory_query_hooks, slice_hooks,     stream_hooks};
  static const Hooks none = {0};
  size_t length = length_without_suffix(name);
  for (size_t i = 0; i < sizeof tables / sizeof *tables; ++i)
    for (const Hooks *hooks = tables[i]; hooks->name; ++hooks)
      if (!strncmp(hooks->name, name, length) && !hooks->name[length]) return hooks;
  return &none;
}
