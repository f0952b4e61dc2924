// The state shared while one flat function gets its checks.
#pragma once

#include "ir/build.h"
#include "ir/site_table.h"
#include "plan/parameters.h"

// A Bounds of `common/object.h`, as IR.
typedef struct {
  Value base, size, origin;
} BoundsValues;

// The fields of a Question, in order.
enum {
  JUDGE_SITE,
  JUDGE_OFFSET,
  JUDGE_WIDTH,
  JUDGE_BASE,
  JUDGE_SIZE,
  JUDGE_ORIGIN,
  JUDGE_SCOPE,
  JUDGE_ARGUMENTS
};

// A check of one index against a window: see analysis/windows.h.
typedef struct {
  PlanWindow window;
  PlanArgument argument; // The root, unless that is a variable.
  BoundsValues bounds;
  Value site, first, passes;
  Value position; // The index, counted from the first that is inside.
  Value note;     // A variable for the last position that was outside.
} IndexCheck;

typedef struct {
  IndexCheck index; // If this has a note, the rest is unused.
  Value arguments[JUDGE_ARGUMENTS];
  Value slots[JUDGE_ARGUMENTS]; // Where the arguments that differ from one execution to the next are kept.
} DeferredFault;

typedef struct {
  Unit *unit;
  Analysis *analysis;
  Value function;
  SiteTable *sites;
  Stage first_stage; // Checks that are decided earlier are left out.

  const Interface *interface; // Null except in a twin.
  Value caller_scope;         // A parameter, or null.
  Value scope;
  Value *escaped;
  Memo out_of_scope; // The allocas that may be used after their scope.
  Memo bounds;
  unsigned remembered_lookups;
  Value inquiry, table;
  bool looks_up, may_free;

  IndexCheck *index_checks;
  DeferredFault *deferred;
  Value fault_mask; // One bit for each deferred fault.
  bool announces_faults;
  bool must_reconverge; // Its threads work together, or its caller's may.
} Emitter;

static inline Value site_pointer(Emitter *emitter, SiteDescription site) {
  return site_table_pointer(emitter->unit, emitter->sites,
                            site_table_site(emitter->unit, emitter->sites, site), ADDRESS_SPACE_GLOBAL);
}

// The function's room for putting questions to the device runtime, as a pointer to local memory.
Value inquiry_of(Emitter *emitter);

// Returns the answer, or null where the bounds are final and so there is none.
Value build_question(Emitter *emitter, const Value arguments[JUDGE_ARGUMENTS], bool is_final);
