// A GPU of one thread at a time: the special registers and intrinsics that instrumented code uses.
#pragma once

typedef struct {
  unsigned x, y, z;
} Triple;

typedef struct {
  Triple grid, block;
  unsigned dynamic_shared;
} Shape;

typedef struct {
  Shape launch;
  Triple thread, block;
  unsigned grid_number;
  void (*arrive)(void), (*sleep)(void); // Null if no thread may do so.
} Machine;

extern Machine machine;
