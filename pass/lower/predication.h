// Makes an access conditional: where it is dropped, a write does nothing and a read gives zero.
#pragma once

#include "ir/build.h"

// Predicates the instructions that go through `marker`, and removes it. The builder is left on the rare side.
Fork predicate_access(Unit *unit, Value marker, Value condition);

// Lets the rare side perform the access after all, if `condition` holds.
void allow_after_all(Unit *unit, Fork fork, Value condition);

// The same in half the blocks, which takes ptxas a third of the time: the access always runs, and the rare
// side can send it to a sink. That hides its address space, and is only for plain loads and stores.
bool can_redirect(Unit *unit, Value marker);
// Returns a phi whose second operand is to be the rare side's address. The builder is left on that side.
Value redirect_access(Unit *unit, Value marker, Value condition);

// Whether `branch` is that of a predicated access, or a copy of one.
bool is_predicate(Value branch);
// Makes such a branch only skip its access, whatever has been built on its rare side.
void silence_predicate(Value branch);
