// The calls that find the bounds of a loaded pointer. A guess is a vector of a base and a size.
#pragma once

#include "form.h"

typedef enum {
  EXPECTS_START, // Of a block.
  EXPECTS_LAST,  // The block that it found before.
  EXPECTS_LINK,  // The block that the pointer was read from, which the caller has put in `last`.
} Expectation;

// `last` is a variable that holds a guess.
Value build_lookup(Form *form, Value address, Value last, Expectation expectation);
bool is_lookup(Value instruction);
Expectation expectation_of(Value lookup);

// What `lookup` gives if `expectation` is met, without a call or a branch. `*hits` is whether it is.
Value build_quick_guess(Form *form, Value lookup, Expectation expectation, Value *hits);
// Makes the block at `address` the one that `lookup` found last.
void build_reminder(Form *form, Value lookup, Value address);

Value build_guess(Unit *unit, Value base, Value size);
BoundsValues bounds_from_guess(Unit *unit, Value guess, Value address);
