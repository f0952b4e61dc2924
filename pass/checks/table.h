// The table of checks: for each access of a function, what has to hold and how early that can be decided.
//
// The analysis runs once and fills this table. The plan, the warnings and every form only read it. So a check
// that the twin leaves out is the very one whose verdict the plan holds.
#pragma once

#include "common/plan.h"
#include "normalize/markers.h"
#include "symbolic/guards.h"

typedef enum { DECIDED_AT_COMPILE_TIME, DECIDED_AT_LAUNCH, DECIDED_ON_DEVICE } Stage;

typedef enum { PROPERTY_BOUNDS, PROPERTY_ALIGNMENT, PROPERTY_LIFETIME } Property;

// A zeroed check asks for nothing.
typedef struct {
  Property property;
  Stage stage;
  bool is_doubtful; // It rests on more than sums of indices and counters, so a correct launch may fail it.
  Value root;       // The object or the member array. Null if the pointer can have several.
  Poly offset;      // From the root. Only set where `span` is.
  Node span;        // The bytes touched, relative to the root.
  // Zero or empty if the check passes. The span of an argument is judged by the runtime instead.
  Node verdict;
} Check;

// The address as `root + offset + index * stride`: see subscripts.h. Its width is zero if it has no such
// form.
typedef struct {
  PlanSubscript shape;
  Value index; // Of at most 32 bits. Null if the whole displacement serves as the index.
} Subscript;

enum { MEMBER_NESTING_LIMIT = 2, CHECKS_PER_ACCESS = 2 + MEMBER_NESTING_LIMIT };

typedef struct {
  Value marker;
  AccessShape shape;
  Value condition; // It only happens if this holds. Null if always.
  union {
    struct {
      Check alignment, object, members[MEMBER_NESTING_LIMIT];
    };
    Check checks[CHECKS_PER_ACCESS];
  };
  const Guard *guard; // What holds wherever the access runs.
  Node reach;         // Empty if no thread runs the access.
  Subscript subscript;
  unsigned position, loop_depth;
  bool may_be_out_of_scope, is_exempt;
  bool keeps_alignment; // Its innermost loop moves it by multiples of its alignment.
} Access;

#define FOR_CHECKS(check, access)                                                                            \
  for (__typeof__(&(access)->object) check = (access)->checks;                                               \
       (check) < (access)->checks + CHECKS_PER_ACCESS; ++(check))

// Returns a new array with one element for each marker in the function.
Access *decide_accesses(Analysis *analysis);

// Whether any check of the access is decided at `stage` or later.
bool has_check_from(const Access *access, Stage stage);

// Leaves to the device the checks that are decided at `stage`.
void postpone_checks(Access *accesses, Stage stage);
// The same for the doubtful ones of the launch. Returns whether there were any.
bool postpone_doubtful_checks(Access *accesses);

// For the files that fill the table: the earliest stage at which `verdict` can be known to be zero.
Stage stage_of(const Analysis *analysis, Node verdict, bool is_promising);
