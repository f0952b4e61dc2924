// Where something happened: cheap to take, and given names only when it is printed.
#pragma once

#include "common/site.h"

#include <stdbool.h>

enum { TRACE_DEPTH = 48 };

// Owns its strings, each of which may be null.
typedef struct {
  char *function; // Mangled.
  char *file;
  char *folder; // What a relative `file` starts from.
  char *module;
  uintptr_t offset; // In the module.
  unsigned line, column;
  bool is_library;
} Frame;

// These return new arrays, innermost frame first.
Frame *frames_of_site(const SourceFrame *site);
void frames_free(Frame *frames);

// Equal traces are one object, which lives as long as the process.
typedef struct {
  Frame *site; // What the compiler knew of the innermost call.
  unsigned depth;
  uintptr_t return_addresses[TRACE_DEPTH];
} Trace;

// Walks frame pointers, from the function whose frame is `frame` and which is at `return_address`.
const Trace *trace_from_frame(const SourceFrame *site, const void *frame, uintptr_t return_address);
const Trace *trace_from_addresses(const uintptr_t *return_addresses, unsigned depth);
