// A subject is one device function on its way through the pipeline, with what each step leaves for the next.
#pragma once

#include "diagnose/warnings.h"
#include "lower/form.h"
#include "normalize/inlining.h"
#include "normalize/intrinsics.h"

// What the subjects of one module share.
typedef struct {
  Unit *unit;
  FlatCopies copies;
  SiteTable sites;
  Warner *warner; // Null if this run gives no warnings.
  Memo remarked;
  Memo callees; // From a flat copy to its callee form, or to a declaration until it has one.
  bool makes_calls;
} Device;

// A kernel's table as one twin and its plan read it.
typedef struct {
  const char *plan_suffix, *suffix;
  Access *accesses;
  Parameters parameters;
} Twin;

typedef struct {
  Device *device;
  Unit *unit;
  FlatCopy *flat;
  Value function; // The flat copy.
  UncheckedAccess *unchecked;
  Analysis analysis;
  Access *accesses; // The table of checks.
  Memo trips;
  Twin *twins;
  bool exports_callee; // See forwarding.h.
  Form *forms;         // A kernel's entry comes first. It has none if all is proven at compile time.
} Subject;
