// Decides from a kernel's plan and the values of one launch whether its twin is safe. No CUDA here.
#pragma once

#include "common/channel.h"
#include "common/plan.h"

typedef struct {
  Index3 grid, block;
  uint64_t dynamic_shared;
  void **arguments;
} LaunchValues;

// The working memory of one plan. It remembers the last launch.
typedef struct {
  const Plan *plan;
  Range *slots;
  Bounds *bounds;  // One for each root.
  uint64_t *extra; // The twin's extra parameters.
  uint32_t extra_count;
  bool has_run;
} Proof;

Proof proof_create(const Plan *plan);
void proof_destroy(Proof *proof);

// Runs the plan, unless the values are those of the last run. Returns whether they changed.
bool proof_run(Proof *proof, const LaunchValues *values);

static inline uint64_t root_pointer(const Proof *proof, const PlanRoot *root) { return proof->slots[root->pointer].lo; }

// Whether the launch may access memory through this root.
static inline bool root_is_used(const Proof *proof, const PlanRoot *root) {
  return !range_is_empty(proof->slots[root->span]) || !range_is_empty(proof->slots[root->reach]);
}

typedef Object ObjectFinder(uint64_t address, void *data);

// Whether the twin may run. It asks `find` about every root that the checked entry would look up.
bool proof_holds(Proof *proof, ObjectFinder *find, void *data);
