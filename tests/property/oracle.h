// Judges each access of a generated kernel by brute force.
#pragma once

#include "kernel.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>

enum { LINE_LIMIT = 1 << 16 };

typedef struct {
  char *base, *root;
  int64_t size;
  int64_t lowest, highest; // The bytes that were asked for, relative to the root.
} Buffer;

typedef struct {
  Buffer buffers[BUFFERS];
  unsigned char faults[LINE_LIMIT]; // One bit for each FaultKind.
  unsigned first_turns[LINE_LIMIT]; // In which each line first had one.
  bool has_fault;
  bool has_overflowed; // Signed arithmetic did, so the kernel's behaviour is undefined.
  int steps;
  jmp_buf too_long;
} Oracle;

extern Oracle oracle;
