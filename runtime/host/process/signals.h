// Gets a word in before a signal ends the process, and then does what the program had set.
#pragma once

#include "report/trace.h"

#include <stdbool.h>

typedef struct {
  int number;
  bool is_crash; // As opposed to a request to stop.
  bool is_fatal; // The program has no handler of its own.
  void *address; // Of a bad access.
  uintptr_t return_addresses[TRACE_DEPTH];
  unsigned depth;
} Signal;

// Goes in front of the present handlers. Call it again whenever the program may have set others.
// `notify` runs in a signal handler.
void intercept_signals(void (*notify)(const Signal *signal));

// The signal whose handler this thread is in, if that would be a crash without one; else null.
const Signal *crash_being_handled(void);
