// Questions about the call graph: what can enter a function, and what it calls.
#pragma once

#include "ir/unit.h"

bool is_direct_call(LLVMUseRef use);
bool is_address_taken(Value function);

// Whether a call's arguments may point to a variable, which its callee only finds through the caller's scope.
bool may_pass_variable(Value call);
bool passes_variable_to_other_file(const Unit *unit, Value call);

// Whether a flat function calls through a pointer or into another file.
bool calls_unknown_code(Value function);
// The same, or a function of its own file.
bool calls_other_functions(Value function);

// Whether it calls malloc or free.
bool is_heap_call(Value call);
bool uses_heap(Value function);

// Whether the name of a callee or the text of some inline PTX holds `text`.
bool is_mention(Value instruction, const char *text);
bool mentions(Value function, const char *text);

// Whether `instruction` is a call that can wait for another thread, or end its own.
bool call_may_wait_or_end(Value instruction);
