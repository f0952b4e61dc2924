// Markers stand for accesses while the optimiser runs, so that it can neither erase nor reshape a fault.
// An access marker returns its pointer, and the access goes through that result.
#pragma once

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
