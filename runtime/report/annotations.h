// Renders records as the workflow commands that GitHub Actions shows beside a pull request's lines.
#pragma once

#include "json.h"

#include <stdio.h>

void render_annotation(FILE *out, const Json *record);
