// The checks that a function's accesses need, and how early each can be decided.
#pragma once

#include "normalize/markers.h"
#include "symbolic/guards.h"

typedef enum { DECIDED_AT_COMPILE_TIME, DECIDED_AT_LAUNCH, DECIDED_ON_DEVICE } Stage;

typedef enum { PROPERTY_BOUNDS, PROPERTY_ALIGNMENT } Property;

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

enum { MEMBER_NESTING_LIMIT = 2, CHECKS_PER_ACCESS = 2 + MEMBER_NESTING_LIMIT };

typedef struct {
  Value marker;
  AccessShape shape;
  union {
    struct {
      Check alignment, object, members[MEMBER_NESTING_LIMIT];
    };
    Check checks[CHECKS_PER_ACCESS];
  };
  const Guard *guard; // What holds wherever the access runs.
  Node reach;         // Empty if no thread runs the access.
  unsigned position, loop_depth;
  bool may_be_out_of_scope, is_exempt;
} Access;

#define FOR_CHECKS(check, access)                                                                            \
  for (__typeof__(&(access)->object) check = (access)->checks; check < (access)->checks + CHECKS_PER_ACCESS; \
       ++check)

// Returns a new array with one element for each marker in the function.
// With `is_cautious`, the doubtful checks are left to the device.
Access *decide_accesses(Analysis *analysis, bool is_cautious);
bool has_doubtful_proof(const Access *accesses);
void distrust_doubtful_proofs(Access *accesses);

// Whether any check of the access is decided at `stage` or later.
bool has_check_from(const Access *access, Stage stage);
