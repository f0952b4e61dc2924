// What each PTX instruction does to memory, after the instruction set chapter of the PTX ISA.
#pragma once

#include "common/descriptor.h"
#include "parser.h"

#include <stdint.h>

// What an operand in brackets stands for.
typedef enum {
  ROLE_NONE,
  ROLE_HINT,       // It is not accessed, and may be any address.
  ROLE_TYPED,      // A value of the instruction's type.
  ROLE_BARRIER,    // An mbarrier.
  ROLE_ROW,        // One row of a matrix, in the lanes that name one.
  ROLE_COPIED,     // As many bytes as the first operand after the addresses says.
  ROLE_SOURCE,     // The same, unless the next one gives fewer or turns the read off.
  ROLE_TILE,       // The shared side of a tensor copy, which holds a box of the tensor map.
  ROLE_DESCRIPTOR, // A tensor map, a texture or a surface, with coordinates.
} Role;

enum { ROLES_PER_OPCODE = 3 };

typedef struct {
  const char *prefix;
  struct {
    Role role;
    uint32_t flags; // Of its Site.
  } addresses[ROLES_PER_OPCODE];
} Opcode;

// Null if the table does not have it.
const Opcode *find_opcode(PtxText opcode);

// The bytes that qualifiers such as `.v4.f32` and `.f16x2` stand for, or zero.
uint32_t width_of(PtxText opcode);
// The address space of the address with this position: zero if it is generic or global, and negative for a
// parameter.
int space_of(PtxText opcode, unsigned position);
// Of an instruction that has one.
DescriptorKind descriptor_kind_of(PtxText opcode);
// How many lanes name a row.
unsigned rows_of(PtxText opcode);

typedef struct {
  uint32_t rows, row_bytes; // Zero if the instruction is malformed.
  PtxText transposes;       // The operand that says so, if there is one.
} MatrixOperand;

// Of `wgmma.mma_async`, whose operands 1 and 2 are A and B.
MatrixOperand matrix_operand(const PtxStatement *product, unsigned index);

// Whether the instruction can wait for what other threads choose to do, or end its thread.
bool may_wait_or_end(PtxText opcode);
