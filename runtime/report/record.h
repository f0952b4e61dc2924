// An error with every name filled in, as the JSON object that docs/reports.md describes.
// Text, SARIF and suppressions all work from it.
#pragma once

#include "error.h"
#include "json.h"

Json *record_of(const Error *error);
// Gives a record that the compiler made its source line and its id.
void complete_static_record(Json *record);
Json *stack_of(const Frame *frames);

// The innermost frame in the user's own code, of the error or else of its launch; or else the innermost of
// all.
Json *lead_frame(const Json *record);

// A new array: the allocating or freeing function, the error's frames, and those of its launch.
Json *whole_stack(const Json *record);

// The whole stack that a fault of a kernel's access would have.
Json *stack_of_access(const SourceFrame *access, const Trace *launch);

// The same for one fault in every run and on every rank.
uint64_t place_hash(const Json *record);
