// Emits the bounds of a pointer's object, and the pointer's offset within them. It leaves the flow graph as
// it is.
#pragma once

#include "common/object.h"
#include "emitter.h"

typedef struct {
  BoundsValues bounds;
  Value offset;
  Value low_bits; // Congruent to the address, as far as alignment goes.
} Placement;

// Built before `marker`. `root` is null where the pointer can have several.
Placement place_access(Emitter *emitter, Value marker, Value root);

// What is not built at the root is built before `position`.
BoundsValues bounds_of(Emitter *emitter, Value pointer, Value position);

// At the builder's position.
Value build_displacement(Unit *unit, Value pointer, Value root);

// Whether a failed comparison is a fault for certain, with no lookup that might yet allow the access.
bool bounds_are_final(Emitter *emitter, Value pointer);

// For an alloca, a global, a by-value parameter or dynamic shared memory, at the builder's position.
Value build_variable_size(Unit *unit, Value root);
ObjectKind variable_kind(Value root);
Space variable_space(Value root);
