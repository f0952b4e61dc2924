// Places in the user's source, as data inside compiled code.
#pragma once

#include <stddef.h>
#include <stdint.h>

// A distance from the field that holds it; zero is null. The data then needs no relocations.
typedef int32_t Link;

static inline const void *follow(const Link *link) { return *link ? (const char *)link + *link : NULL; }

typedef struct {
  Link function; // Mangled name.
  Link file;
  Link caller; // The SourceFrame that this one is inlined into.
  uint32_t line;
  uint32_t column;
  uint32_t is_library;
} SourceFrame;

// The frame may be null.
static inline const SourceFrame *outermost_frame(const SourceFrame *frame) {
  while (frame && frame->caller) frame = (const SourceFrame *)follow(&frame->caller);
  return frame;
}

enum {
  SITE_WRITES = 1,
  SITE_ATOMIC = 2,
  SITE_CONSTANT_ADDRESS = 4,
  SITE_IN_TWIN = 8,    // Its faults may be recorded late, and so out of order.
  SITE_IN_CALLEE = 16, // Any kernel that makes calls may reach it.
  // Where its pointer comes from, if that is certain.
  SITE_FROM_ARGUMENT = 32,
  SITE_FROM_MEMORY = 64,
};

// Names a Site in the host's copy of its table, even after the module or the context is gone.
typedef struct {
  uint32_t table;  // A hash of its contents.
  uint32_t offset; // From its start.
} SiteIdentity;

// One memory access in device code.
typedef struct {
  SiteIdentity identity;
  Link frame;
  Link variable;     // The name of the accessed variable, if the compiler knows it.
  Link previous;     // The Site before it in its table.
  uint32_t position; // Among the accesses of its function.
  uint16_t alignment;
  uint16_t flags;
  uint32_t width; // Zero if it is no constant.
  // Kernels write these.
  uint32_t kinds_seen; // One bit for each FaultKind.
  uint32_t threads;    // That have faulted here.
} Site;

// The start of one file's sites, frames and text.
typedef struct {
  Link last_site;
  uint32_t size;
  uint32_t hash;
} SiteTableHeader;
