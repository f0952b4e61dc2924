// The sentences that describe an error.
#pragma once

#include "error.h"

#include <stdio.h>

void write_headline(FILE *out, const Error *error);
// Whole lines: the thread, the address, and a picture of where it fell.
void write_details(FILE *out, const Error *error);

const char *space_name(Space space);
const char *direction_name(uint32_t site_flags);
// Null if the kind is no object.
const char *object_kind_name(ObjectKind kind);
// The caller frees the result, which is null for an object without a name.
char *object_name(const Error *error);
