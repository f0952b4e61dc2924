// Changes the text of inline PTX, and gives its call further inputs.
#pragma once

#include "ir/unit.h"
#include "parser.h"

typedef struct {
  PtxText old;
  char *text;
} Replacement;

// Give it the first four fields.
typedef struct {
  Unit *unit;
  Value call;
  const PtxProgram *program;
  unsigned operand_count;
  Value *inputs;
  Replacement *replacements;
} Rewrite;

// Returns its number among the operands. It is a predicate or an integer of 32 or 64 bits.
unsigned add_input(Rewrite *rewrite, Value value);
// Replacements have to come in the order of the text.
__attribute__((format(printf, 3, 4))) void replace_text(Rewrite *rewrite, PtxText old, const char *format,
                                                        ...);

// Returns the call that has taken the old one's place, and frees the rest.
Value finish_rewrite(Rewrite *rewrite);
