// A GPU of one thread at a time: the special registers and intrinsics that instrumented code uses.
#pragma once

#include "host/proof.h"

typedef struct {
  LaunchValues launch;
  Index3 thread, block;
  unsigned grid_number;
} Machine;

extern Machine machine;
