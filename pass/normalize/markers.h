// Markers stand for accesses while the optimiser runs, so that it can neither erase nor reshape a fault.
// An access marker returns its pointer, and the access goes through that result.
#pragma once

#include "common/descriptor.h"
#include "common/plan.h"
#include "ir/unit.h"

#define MARKER_PREFIX "gpubounds."

typedef struct {
  Value width; // In bytes.
  uint32_t alignment;
  uint32_t flags; // Of its Site.
} AccessShape;

// Returns the marker, built at the builder's position.
Value build_access_marker(Unit *unit, Value pointer, AccessShape shape);
// Makes an operand of `instruction` go through a new marker.
void mark_operand(Unit *unit, Value instruction, unsigned index, AccessShape shape);
bool is_access_marker(Value value);
AccessShape access_shape(Value marker);

// An alternative is one of the accesses that a line's choice of pointers was split into. Its line may run
// although it never does.
void mark_as_alternative(Unit *unit, Value marker);
bool is_alternative(Value marker);

// The width of an access that only happens if `condition` holds.
Value build_width_if(Unit *unit, Value condition, Value width);
// Takes such a condition out of the shape and returns it, or else null.
Value take_condition(AccessShape *shape);

// Stands for an access that is not dropped by a branch. It gives whether the marker's checks have passed.
Value build_outcome(Unit *unit, Value marker);
bool is_outcome(Value value);

// Stands for an access through a tensor map, a texture or a surface, and gives whether it is to be performed.
// Its operands are those of __gpubounds_check_descriptor, with the site's flags for the site.
enum {
  DESCRIPTOR_FLAGS,
  DESCRIPTOR_HANDLE,
  DESCRIPTOR_KIND,
  DESCRIPTOR_RUNS,
  DESCRIPTOR_RANK,
  DESCRIPTOR_COORDINATES,
  DESCRIPTOR_OPERANDS = 10
};
Value build_descriptor_marker(Unit *unit, Value handle, DescriptorKind kind, const Value *coordinates,
                              Value runs, uint32_t flags);
bool is_descriptor_marker(Value value);

// Stands for the bytes in a box of the tensor map that is this argument of the kernel.
Value build_box_marker(Unit *unit, PlanArgument map);
bool read_box_marker(Value value, PlanArgument *map);

// The plugin's annotation on a member array also returns its pointer.
bool is_member_marker(Value value);
uint64_t member_size(Value marker);
const char *member_name(Value marker);

static inline bool is_marker(Value value) { return is_access_marker(value) || is_member_marker(value); }

// Moves the plugin's annotations of local variables onto their allocas, where variable_name finds them.
void adopt_variable_names(Unit *unit, Value function);
const char *variable_name(Unit *unit, Value variable);

void remove_marker(Value marker);
void remove_all_markers(Value function);
void remove_marker_declarations(Unit *unit);
