#include "history.h"

#include "host/blocks/blocks.h"

enum { REMEMBERED_LAUNCHES = 1024, REMEMBERED_ROOTS = 8 };

typedef struct {
  const Kernel *kernel;
  const Trace *trace;
  Index3 grid, block;
  uint64_t roots[REMEMBERED_ROOTS];
  uint64_t reading; // How many times the logs had been read.
  uint64_t number;  // Of the first such launch since then.
  uint64_t blocks_version;
  bool is_proven, has_waivers;
} PastLaunch;

static PastLaunch launches[REMEMBERED_LAUNCHES];
static uint64_t reading;
static uint64_t launch_number;

void remember_launch(const Kernel *kernel, const LaunchValues *values, const Trace *trace, bool has_waivers) {
  const Plan *plan = kernel->twin.plan;
  PastLaunch launch = {.is_proven = kernel->twin.holds && !(plan->flags & PLAN_TWIN_USES_CHANNEL),
                       .has_waivers = has_waivers,
                       .kernel = kernel,
                       .trace = trace,
                       .grid = values->grid,
                       .block = values->block,
                       .blocks_version = blocks_version(),
                       .reading = reading,
                       .number = ++launch_number};
  uint64_t hash = (uintptr_t)trace + (uintptr_t)kernel + ((uint64_t)values->grid.x << 32) + values->block.x;
  for (uint32_t i = 0; values->arguments && plan && i < plan->root_count && i < REMEMBERED_ROOTS; ++i) {
    launch.roots[i] = root_pointer(&kernel->twin.proof, &plan_roots(plan)[i]);
    hash = hash * 31 + launch.roots[i];
  }
  PastLaunch *slot = &launches[(hash * UINT64_C(0x9e3779b97f4a7c15) >> 32) % REMEMBERED_LAUNCHES];
  if (slot->trace == trace && slot->kernel == kernel && slot->reading == reading)
    launch.number = slot->number;
  *slot = launch;
}

void note_reading(void) { ++reading; }

static bool is_same_shape(Index3 a, Index3 b) { return a.x == b.x && a.y == b.y && a.z == b.z; }

// Zero if the launch cannot have made the record; otherwise the higher, the likelier.
static unsigned likelihood(const PastLaunch *launch, const Context *context, const FaultRecord *record,
                           const char *function, uint64_t freed_at) {
  if (!launch->kernel || launch->kernel->context != context) return 0;
  if (!is_same_shape(launch->grid, record->grid_size) || !is_same_shape(launch->block, record->block_size))
    return 0;
  bool has_root = false;
  for (int i = 0; i < REMEMBERED_ROOTS; ++i)
    has_root |=
        launch->roots[i] && (launch->roots[i] == record->question.origin ||
                             launch->roots[i] - record->question.object.base <= record->question.object.size);
  return 1 + !launch->is_proven + (launch->reading == reading) * 2 +
         (launch->has_waivers == !!(record->outcome & OUTCOME_IS_WAIVED)) * 4 +
         (launch->blocks_version > freed_at || launch->kernel->is_in_graph) * 8 + has_root * 16 +
         is_named_after(launch->kernel, function) * 32;
}

// Among equals since the last reading the first is blamed, since later ones repeat its fault. Among older
// ones, the last.
FoundLaunch find_launch(const Context *context, const FaultRecord *record, const char *function) {
  const Object *object = &record->question.object;
  const Block *freed =
      fault_in(object->kind, true) == FAULT_USE_AFTER_FREE ? slice_or_block_at(object->base) : NULL;
  const PastLaunch *best = NULL;
  unsigned best_likelihood = 0;
  for (const PastLaunch *launch = launches; launch < launches + REMEMBERED_LAUNCHES; ++launch) {
    unsigned own =
        likelihood(launch, context, record, function, freed && is_freed(freed) ? freed->freed_at : 0);
    if (own > best_likelihood ||
        (own && own == best_likelihood && (launch->number < best->number) == (launch->reading == reading))) {
      best = launch;
      best_likelihood = own;
    }
  }
  return best ? (FoundLaunch){is_named_after(best->kernel, function) ? best->kernel : NULL, best->trace}
              : (FoundLaunch){0};
}
