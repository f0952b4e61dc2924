// One error, as the runtime finds it.
#pragma once

#include "common/channel.h"
#include "common/fault.h"
#include "trace.h"

typedef struct {
  FaultKind kind;
  Frame *frames; // Where it happened, on the device or on the host.
  bool is_on_device;

  // The function that was misused, failed or made the leaked block; null for an access by a kernel.
  const char *function;
  int result;
  const char *result_name, *result_text;

  uint64_t address;
  uint64_t size;  // Of the access, or of all leaked blocks.
  uint64_t count; // Of the threads, or of the leaked blocks.
  uint32_t alignment;
  uint32_t flags; // Of a Site.
  Index3 thread, block;
  bool is_unordered; // The access may run after a free in stream or graph order; no thread is known.

  Object object;
  const char *variable;
  const Trace *launch, *allocation, *release;
} Error;
