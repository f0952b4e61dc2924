// Emits the comparisons that decide an access on the device. They are written so that nothing wraps, and
// leave the flow graph as it is.
#pragma once

#include "form.h"

typedef struct Comparison {
  const Access *access;
  Value passes;
  Value question;   // A marker that describes the first part that failed.
  bool needs_judge; // Else a failure is a fault for certain.
  bool redirects;   // See predication.h.
} Comparison;

// Both build before the access's marker. The first only gives whether all of its checks pass.
Value build_condition(Form *form, const Access *access);
Comparison build_comparison(Form *form, const Access *access);
