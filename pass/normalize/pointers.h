// Follows pointers back to what they were derived from.
#pragma once

#include "ir/unit.h"

// The pointer that `pointer` is a displaced or converted copy of, or null.
Value derived_from(Value pointer);

// Strips conversions and constant displacements, but not member markers. Adds the displacement to `offset`.
Value strip_constant_offset(const Unit *unit, Value pointer, int64_t *offset);
// The same, but it goes on through member markers.
Value strip_fields(const Unit *unit, Value pointer, int64_t *offset);

// Says that a step may lead out of the member array that it starts in, though not out of the object.
void let_leave_member(Value step);
// Whether `pointer` enters a member array, or may leave one.
bool is_member_boundary(Value pointer);

// Whether `value` is the address that a shared address has in another block of the cluster.
bool is_cluster_mapping(Value value);
// For the mapping of a whole shared variable, that variable. Any other root is returned as it is.
Value unmapped(Value root);

// The size of an alloca, a global variable or a by-value parameter, where that is a constant.
bool variable_size(const Unit *unit, Value root, uint64_t *size);

enum { DYNAMIC_SHARED_ALIGNMENT = 16 };
bool is_dynamic_shared(Value root);

// Makes the variable at least this aligned, so that offsets alone decide whether an access is.
void align_variable(Value root, uint32_t alignment);

// Whether the scope of an alloca can have ended when `instruction` runs.
bool may_be_out_of_scope(Value root, Value instruction);

bool is_only_read(Value pointer);
// Whether nothing can change the contents of a by-value parameter.
bool is_constant_parameter(Value parameter);

// Whether `value` is a load that is not yet known to be safe.
bool is_marked_read(Value value);
