// Repeats, before a region, the arithmetic by which the region computes a value.
#pragma once

#include "symbolic/analysis.h"

typedef struct {
  Analysis *analysis;
  Memo inside;   // The region's instructions.
  Value counter; // Of the region's loop, or null.
  Memo courses, copies;
} Slicer;

typedef enum {
  COURSE_UNKNOWN,  // It cannot be known before the region.
  COURSE_FIXED,    // It is the same throughout.
  COURSE_STRAIGHT, // It is a multiple of the counter plus something fixed, unless that overflows.
} Course;

Course course_of(Slicer *slicer, Value value);

// Builds what `value` is while the counter is `count`, and adds to `*is_exact` that nothing overflows there.
// What is exact at two counts is a straight line between them.
Value repeat_value(Slicer *slicer, Value value, Value count, Value *is_exact);

// `operation` names a signed intrinsic with overflow, such as "sadd".
Value build_exactly(Unit *unit, const char *operation, Value a, Value b, Value *is_exact);
Value narrow_exactly(Unit *unit, Value value, Type type, Value *is_exact);

void slicer_destroy(Slicer *slicer);
