// Finds the integers that are one address plus offsets: a forward data-flow analysis of pointer provenance.
//
// An integer has a base only if no other term of it can be an address or the distance between two objects.
// Terms that are narrow, scaled, masked to their low bits, an alignment or a loop's stride are taken for
// offsets, as they would be in pointer arithmetic. Any other 64-bit term may lead to another object, so two
// of them give none.
#pragma once

#include "ir/unit.h"

typedef struct {
  Unit *unit;
  Memo origins;
  Memo strides;    // The operands by which loops advance their variables.
  Memo alignments; // The values that something is rounded to.
} Provenance;

Provenance provenance_create(Unit *unit, Value function);
void provenance_destroy(Provenance *provenance);

// Whether `value` is an address in `space` that has one base on each path.
bool has_base(Provenance *provenance, Value value, unsigned space);

// Which operand of an add, sub, or or xor holds the base.
unsigned base_side(Provenance *provenance, Value value);
