// Pinned memory through which the host talks to the resident kernel.
#pragma once

enum { RESIDENT_QUEUED, RESIDENT_RUNS, RESIDENT_GAVE_UP };
enum { RESIDENT_MARK = 0x600d };

struct Mailbox {
  unsigned *target; // Setting it releases the kernel.
  unsigned index;
  unsigned state;
};
