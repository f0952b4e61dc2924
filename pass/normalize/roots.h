// Finds the roots of a function's pointers: the values that they are derived from by arithmetic, phis and
// selects. LLVM calls them underlying objects.
//
// Arithmetic may not lead from one object to another, so an access has to stay in the object of its root.
#pragma once

#include "common/plan.h"
#include "ir/unit.h"

// The answers are remembered, so they only hold while the function's flow graph stays as it is.
typedef struct {
  Unit *unit;
  Value function;
  Flow *flow;
  Memo starts, singles, sets, unchanged;
} Roots;

Roots *roots_create(Unit *unit, Value function);
void roots_destroy(Roots *roots);

typedef enum {
  ROOT_VARIABLE, // Also a by-value parameter.
  ROOT_MEMBER,
  ROOT_DYNAMIC_SHARED,
  ROOT_ARGUMENT, // A pointer among the kernel's arguments.
  ROOT_CONSTANT, // An address written in the source.
  ROOT_LOADED,   // Any other pointer: its object has to be looked up on the device.
} RootKind;

// The root, phi or select that `pointer` is derived from by arithmetic alone.
Value start_of(Roots *roots, Value pointer);
// An array that belongs to `roots`.
const Value *all_roots(Roots *roots, Value pointer);
// The same as a new array, for one question about a function that is changing.
Value *roots_of(Value pointer);
// The one root of `pointer`, or null if it can have several.
Value single_root(Roots *roots, Value pointer);
RootKind root_kind(Roots *roots, Value root);

// Whether `value` is one of the kernel's arguments or is read from one that nothing changes.
bool find_argument(Roots *roots, Value value, PlanArgument *argument);

// The member array that the pointer of an access marker or of a member marker has to stay within, or null.
Value enclosing_member(Roots *roots, Value marker);
