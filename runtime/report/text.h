// Renders records in the form of compute-sanitizer's reports.
#pragma once

#include "json.h"

#include <stdio.h>

#define REPORT_PREFIX "========= "

typedef struct {
  FILE *out;
  bool has_colour;
  bool is_full; // Names are not shortened, nor library frames folded.
} TextStyle;

// Colour is for a terminal, unless NO_COLOR is set.
bool wants_colour(int descriptor);

void render_record(TextStyle style, const Json *record);
void render_stack(TextStyle style, const char *title, Json *stack);
void render_totals(FILE *out, Json *records, uint64_t unrecorded);
