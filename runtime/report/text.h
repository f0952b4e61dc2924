// Renders errors in the form of compute-sanitizer's reports.
#pragma once

#include "error.h"

#include <stdio.h>

#define REPORT_PREFIX "========= "

void render_error(FILE *out, const Error *error);
