// Turns the accesses of a form into predicated ones, each with its comparison and what follows a failure.
#pragma once

#include "form.h"

// The first builds the comparisons. The second changes the flow graph, and so ends the form's roots.
void compare_accesses(Form *form);
void predicate_accesses(Form *form);

// Sends malloc and free through the device runtime.
void track_heap_calls(Form *form);
