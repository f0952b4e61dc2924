// Decides from a kernel's plan and the values of one launch whether its twin is safe. No CUDA here.
#pragma once

#include "common/channel.h"
#include "common/plan.h"

typedef struct {
  Index3 grid, block;
  uint64_t dynamic_shared;
  void **arguments;
} LaunchValues;

// What kept one root from passing.
enum {
  ROOT_LEAVES_BLOCK = 1, // It is known to belong to the block that it lies in, and may leave that.
  ROOT_IS_DOUBTFUL = 2,  // The twin would need its bounds, and they are not certain.
};

// The working memory of one plan. It remembers the last launch.
typedef struct {
  const Plan *plan;
  int64_t *inputs;
  Range *slots;
  Bounds *bounds;    // One for each root.
  uint8_t *findings; // Likewise.
  uint64_t *extra;   // The twin's extra parameters.
  uint32_t extra_count;
  uint32_t *pointer_steps; // An array of the steps that depend on a root's pointer.
  bool *
      may_have_changed; // By slot, when only pointers have. Of the inputs, it marks just the roots' pointers.
  bool has_run;
  bool is_widened; // The slots stand for many launches.
  bool must_be_exact;
  uint32_t setbacks, pause; // After a widening fails, the next ones are left out.
} Proof;

Proof proof_create(const Plan *plan);
void proof_destroy(Proof *proof);

// Completes the extra parameters.
void proof_set_table(Proof *proof, const Table *table);

// Gives the bytes in a box of a tensor map.
typedef uint32_t BoxFinder(const void *map);

// Sets the launch to be proven. Returns whether the last run of the plan stands for it too.
bool proof_take_launch(Proof *proof, const LaunchValues *values, BoxFinder *find_box);

static inline uint64_t root_pointer(const Proof *proof, const PlanRoot *root) {
  return proof->slots[root->pointer].lo;
}

// Whether the launch may access memory through this root.
static inline bool root_is_used(const Proof *proof, const PlanRoot *root) {
  return !range_is_empty(proof->slots[root->span]) || !range_is_empty(proof->slots[root->reach]);
}

// The root itself, unless the plan knows that its accesses start elsewhere.
static inline uint64_t first_used_address(const Proof *proof, const PlanRoot *root) {
  Range span = proof->slots[root->span];
  return root_pointer(proof, root) +
         (!range_is_empty(span) && range_is_bounded(span) && span.lo > 0 ? span.lo : 0);
}

typedef Object ObjectFinder(uint64_t address, void *data);

// Whether the twin may run. It asks `find` about every root that the checked entry would look up.
bool proof_holds(Proof *proof, ObjectFinder *find, void *data);
