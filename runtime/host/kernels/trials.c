#include "trials.h"

#include "common/array.h"
#include "host/blocks/provenance.h"

#include <string.h>

enum { TRIAL_LIMIT = 64 };

typedef struct {
  uint64_t *roots;
  Context *home;
  CUevent event;
} Trial;

typedef struct Trials {
  Trial *open; // Oldest first.
} Trials;

static void collect(const Twin *twin, uint64_t **roots) {
  for (uint32_t i = 0; twin->plan && !twin->holds && i < twin->plan->root_count; ++i)
    if (twin->proof.findings[i] == ROOT_IS_DOUBTFUL)
      arrput(*roots, root_pointer(&twin->proof, &plan_roots(twin->plan)[i]));
}

void collect_doubtful_roots(const Kernel *kernel, uint64_t **roots) {
  collect(&kernel->twin, roots);
  if (!kernel->twin.holds) collect(&kernel->cautious, roots);
}

static bool has_crossings(const Context *context) {
  return __atomic_load_n(&context->log->has_crossings, __ATOMIC_ACQUIRE);
}

void begin_trial(Context *context, const uint64_t *roots, Context *home, CUstream stream) {
  Trials *trials = PART_OF(context, trials);
  size_t count = arrlenu(roots);
  if (!count || has_crossings(context) || arrlen(trials->open) == TRIAL_LIMIT) return;
  FOR_EACH(trial, trials->open)
    if (arrlenu(trial->roots) == count && !memcmp(trial->roots, roots, count * sizeof *roots)) return;
  Trial trial = {.home = home, .event = record_event(home, stream)};
  if (!trial.event) return;
  memcpy(arraddnptr(trial.roots, count), roots, count * sizeof *roots);
  arrput(trials->open, trial);
}

void conclude_trials(Context *context) {
  Trials *trials = PART_OF(context, trials);
  for (ptrdiff_t i = arrlen(trials->open) - 1; i >= 0; --i) {
    Trial trial = trials->open[i];
    if (!event_has_happened(trial.home, trial.event)) continue;
    FOR_EACH(root, has_crossings(context) ? NULL : trial.roots) trust_in_place(*root);
    release_event(trial.home, trial.event);
    arrfree(trial.roots);
    arrdel(trials->open, i);
  }
}
