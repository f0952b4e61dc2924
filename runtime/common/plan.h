// A kernel's plan: the range program that decides, from the values of a launch, whether its twin is safe.
#pragma once

#include "range.h"
#include "site.h"

// The first slots of every plan. The kernel's arguments follow, then constants, then the steps' results.
enum { PLAN_GRID = 0, PLAN_BLOCK = 3, PLAN_DYNAMIC_SHARED = 6, PLAN_LAUNCH_SLOTS = 7 };

enum {
  PLAN_TWIN_USES_CHANNEL = 1, // The twin still holds checks.
  PLAN_TWIN_USES_TABLE = 2,
  PLAN_NEEDS_NO_TWIN = 4, // All was proven at compile time, so the entry itself has no checks.
  PLAN_MAKES_CALLS = 8,   // To functions with checks, whose stack frames are larger than they were.
  PLAN_HAS_CAUTIOUS_TWIN = 16,
  PLAN_TWIN_TAKES_TABLE = 32, // As the first of its extra parameters.
  PLAN_CALLS_OTHER_FILES = 64,
  PLAN_POLLS = 128, // It may wait in a loop for another block, another kernel or the host.
  PLAN_USES_HEAP = 256,
  PLAN_HAS_UNCHECKED_ACCESSES = 512,
  // It uses tensor maps or texture objects: those among its arguments, or any.
  PLAN_TAKES_DESCRIPTORS = 1024,
  PLAN_LOADS_DESCRIPTORS = 2048,
};

// A signed integer or a pointer, somewhere in the kernel's arguments. With the size of a tensor map it stands
// for the bytes in that map's box, which the twin also takes as a parameter, after the table.
typedef struct {
  uint32_t parameter, offset, size;
} PlanArgument;

// A pointer argument that accesses are derived from.
typedef struct {
  uint32_t pointer;       // Its slot.
  uint32_t span;          // The slot of the bytes, relative to it, that the twin touches unchecked.
  uint32_t reach;         // The slot that is empty if none of the twin's checked accesses goes through it.
  uint32_t passes_bounds; // Whether the twin takes its Bounds, as three more parameters.
  Site first_access;
} PlanRoot;

typedef enum { INDEX_SIGNED_32, INDEX_UNSIGNED_32, INDEX_64 } IndexType;

// Accesses of `width` bytes at `root + offset + index * stride`. The twin takes their IndexRange as two more
// parameters, after all Bounds.
typedef struct {
  uint32_t root;
  int32_t offset;
  uint32_t stride, width;
  uint32_t index; // An IndexType.
} PlanSubscript;

// The arrays follow in the order of their counts, and then the text of the roots' sites. The last word is the
// address of the file's SiteTableHeader.
typedef struct {
  _Alignas(Range) uint32_t abi_version;
  uint32_t flags;
  uint32_t parameter_count;
  uint32_t verdict; // The slot that is zero or empty if all else that the twin leaves unchecked is safe.
  uint32_t constant_count, argument_count, step_count, subscript_count, root_count;
} Plan;

static inline const Range *plan_constants(const Plan *plan) { return (const Range *)(plan + 1); }

static inline const PlanArgument *plan_arguments(const Plan *plan) {
  return (const PlanArgument *)(plan_constants(plan) + plan->constant_count);
}

static inline const RangeStep *plan_steps(const Plan *plan) {
  return (const RangeStep *)(plan_arguments(plan) + plan->argument_count);
}

static inline const PlanSubscript *plan_subscripts(const Plan *plan) {
  return (const PlanSubscript *)(plan_steps(plan) + plan->step_count);
}

static inline const PlanRoot *plan_roots(const Plan *plan) {
  return (const PlanRoot *)(plan_subscripts(plan) + plan->subscript_count);
}
