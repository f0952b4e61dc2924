// What each PTX instruction does to memory, after the instruction set chapter of the PTX ISA.
#pragma once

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
  ROLE_TILE,       // The shared side of a tensor copy, whose size only the tensor map knows.
  ROLE_DESCRIPTOR, // A tensor map or a texture object, with coordinates.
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
// How many lanes name a row.
unsigned rows_of(PtxText opcode);

// Whether the instruction can wait for what other threads choose to do, or end its thread.
bool may_wait_or_end(PtxText opcode);
