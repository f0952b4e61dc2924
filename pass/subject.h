// A clone of a flat copy with its accesses decided: what each checked form of a function is made from.
#pragma once

#include "checks/table.h"
#include "diagnose/warnings.h"
#include "ir/site_table.h"
#include "normalize/inlining.h"

typedef struct {
  Unit *unit;
  FlatCopies copies;
  SiteTable sites;
  Warner *warner;       // Null if this run gives no warnings.
  const char *unwarned; // The name of the kernel whose first subject is yet to come.
  Memo remarked;
  Memo callees;        // From a flat copy to its checked form that takes a scope.
  Memo partly_checked; // The flat copies of callees that have unchecked accesses, or call such.
  bool makes_calls;
} Device;

typedef struct {
  Analysis analysis;
  Access *accesses;
  bool is_partly_checked;
} Subject;

Subject subject_create(Device *device, Value function, bool is_cautious);
void subject_destroy(Subject *subject);
