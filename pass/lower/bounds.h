// Emits the bounds of a pointer's object, and the pointer's offset within them. Bounds travel beside pointers
// through phis and selects, as in SoftBound (Nagarakatte et al., PLDI 2009). It leaves the flow graph as it
// is.
#pragma once

#include "common/object.h"
#include "form.h"

typedef struct {
  BoundsValues bounds;
  bool is_guess; // All of its roots are looked up.
  Value address, offset;
  Value low_bits; // Congruent to the address, as far as alignment goes.
} Placement;

// Built before `marker`. `root` is null where the pointer can have several.
Placement place_access(Form *form, Value marker, Value root);

// From `root` to an instruction that is derived from it, and before that.
Value build_displacement(Form *form, Value pointer, Value root);

// Whether a failed comparison is a fault for certain, with no lookup that might yet allow the access.
bool is_final(Form *form, const Access *access);

// For an alloca, a global, a by-value parameter or dynamic shared memory, at the builder's position.
Value build_variable_size(Unit *unit, Value root);
ObjectKind variable_kind(Value root);
Space variable_space(Value root);
