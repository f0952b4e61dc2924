// Turns nvcc's spellings into Clang's: `<< < >> >` around a launch, `__device__ __shared__`, `#pragma unroll`
// before no loop or as a macro's body, and in inline PTX a lone % before a register's name or no comma
// between operands. It also sends Eigen and PyTorch down their branches for Clang. Lines keep their numbers.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// A part of a file's text, which ends in a null.
typedef struct {
  const char *start, *end;
} Span;

// Most files are not worth lexing.
bool may_need_respelling(Span text);
// Returns a new text and its `length`, or null if nothing changes.
char *respell(Span text, const Span *tokens, size_t count, size_t *length);
