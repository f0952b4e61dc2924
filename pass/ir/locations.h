// Where an instruction stands in the source.
#pragma once

#include "unit.h"

// The innermost frame of a debug location.
Location location_at(Unit *unit, LLVMMetadataRef location);

// The innermost frame that is not in a library's header, if there is one.
LLVMMetadataRef user_frame(Unit *unit, LLVMMetadataRef location);

// Whether the user has exempted this code, by attribute or ignore list.
bool is_exempt(Unit *unit, LLVMMetadataRef location);
