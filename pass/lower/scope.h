// Lists the variables whose addresses escape, so that a pointer read back from memory, or passed to a
// function that is not inlined, can be traced to one of them on the device.
#pragma once

#include "form.h"

// Runs before any check is emitted, since checks take addresses too.
void find_escaped_variables(Form *form);

// A pointer to the function's Scope. It is filled in by finish_scope, and only if this was called.
Value scope_of(Form *form);
void finish_scope(Form *form);
