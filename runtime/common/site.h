// Places in the user's source, as constant data inside compiled code.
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

enum { SITE_WRITES = 1, SITE_ATOMIC = 2, SITE_CONSTANT_ADDRESS = 4 };

// One memory access in device code.
typedef struct {
  Link frame;
  Link variable; // The name of the accessed variable, if the compiler knows it.
  uint32_t alignment;
  uint32_t flags;
} Site;
