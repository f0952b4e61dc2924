// What kind of object a pointer was derived from.
#pragma once

#include "analysis.h"

typedef enum {
  ROOT_VARIABLE, // Also a by-value parameter.
  ROOT_MEMBER,
  ROOT_DYNAMIC_SHARED,
  ROOT_ARGUMENT, // A pointer among the kernel's arguments.
  ROOT_CONSTANT, // An address written in the source.
  ROOT_LOADED,   // Any other pointer: its object has to be looked up on the device.
} RootKind;

// The one root of `pointer`, or null if it can have several.
Value single_root(Analysis *analysis, Value pointer);
RootKind root_kind(Analysis *analysis, Value root);

// Whether `value` is one of the kernel's arguments or is read from one that nothing changes.
bool find_argument(Analysis *analysis, Value value, PlanArgument *argument);

// The member array that the pointer of an access marker or of a member marker has to stay within, or null.
Value enclosing_member(Analysis *analysis, Value marker);
