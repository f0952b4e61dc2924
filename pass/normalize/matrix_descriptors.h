// Reads the matrix descriptors of `wgmma`, after the PTX ISA's "Matrix Descriptor Format" and its canonical
// layouts. A descriptor packs a shared address with two strides and a swizzle, which give the bytes that the
// instruction reads. A swizzle only permutes the bytes of one row, so it is left out.
#pragma once

#include "ir/unit.h"

typedef struct {
  uint32_t rows;      // M or N.
  uint32_t row_bytes; // Along K.
  bool is_transposed; // Its rows are the contiguous dimension, and its elements have 16 bits.
} MatrixShape;

// Returns an access marker at the builder's position, or null unless the descriptor is made from the address
// of one shared variable.
Value build_matrix_marker(Unit *unit, Value descriptor, MatrixShape shape, Value condition);
