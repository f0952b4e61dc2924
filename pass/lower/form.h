// A form is a clone of an analysed function that gets the checks from one stage on: see docs/architecture.md.
// It reads the table through the map from the original's values to its own, and analyses nothing but roots.
#pragma once

#include "checks/termination.h"
#include "ir/build.h"
#include "ir/site_table.h"
#include "plan/parameters.h"

typedef enum {
  FORM_ENTRY, // It takes the function's name, and so must be safe whoever calls or launches it.
  FORM_TWIN,
  FORM_CALLEE, // For direct calls from other forms, which pass their inquiry and their scope after the
               // arguments.
} FormKind;

// A Bounds of `common/object.h`, as IR.
typedef struct {
  Value base, size, origin;
} BoundsValues;

typedef struct {
  Unit *unit;
  SiteTable *sites;
  FormKind kind;
  const Parameters *parameters; // Null except in a twin.
  Value function;
  Access *accesses; // Those that keep a check. In a form, all such checks are DECIDED_ON_DEVICE.
  Memo trips;
  Roots *roots; // Null once the flow graph changes.
  bool may_free;
  bool outlines_checks; // Where it can, it leaves the comparison to the device runtime too.

  Value scope, *escaped;      // See scope.h.
  Value *outlived;            // See lifetimes.h.
  Memo bounds, displacements; // See bounds.h.
  unsigned remembered_lookups;
  Value inquiry, table;
  bool looks_up;
  struct Region *regions; // See versioning.h.
  Memo region_tests;      // By access.
  size_t growth;
  struct Comparison *comparisons;
} Form;

// Clones the function. The caller gives the fields up to `parameters`, and the table's accesses and trips.
Form form_create(Form form, Value function, const Access *accesses, Memo trips);
void form_destroy(Form *form);

static inline bool is_checked_here(const Check *check) { return check->stage == DECIDED_ON_DEVICE; }

static inline Value site_pointer(Form *form, SiteDescription site) {
  return site_table_pointer(form->unit, form->sites, site_table_site(form->unit, form->sites, site),
                            ADDRESS_SPACE_GLOBAL);
}

// Of a twin that has any.
static inline Value first_extra_parameter(const Form *form) {
  return LLVMGetParam(form->function,
                      LLVMCountParams(form->function) - extra_parameter_count(form->parameters));
}

// The function's room for putting questions to the device runtime, as a pointer to local memory.
Value inquiry_of(Form *form);
