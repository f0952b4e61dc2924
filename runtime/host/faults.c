#include "faults.h"

#include "blocks.h"
#include "common/array.h"
#include "report/errors.h"

#include <string.h>

enum { REMEMBERED_LAUNCHES = 1024, REMEMBERED_ROOTS = 8 };

// A record does not say which launch made it, but it has the kernel, the shape and the pointer.
typedef struct {
  const Kernel *kernel;
  const Trace *trace;
  Index3 grid, block;
  uint64_t roots[REMEMBERED_ROOTS];
  uint64_t reading; // How many times the logs had been read.
  uint64_t number;  // Of the first such launch since then.
  bool is_proven;
} PastLaunch;

static PastLaunch launches[REMEMBERED_LAUNCHES];
static uint64_t reading;
static uint64_t launch_number;

void remember_launch(const Kernel *kernel, const LaunchValues *values, const Trace *trace, bool is_proven) {
  PastLaunch launch = {.is_proven = is_proven,
                       .kernel = kernel,
                       .trace = trace,
                       .grid = values->grid,
                       .block = values->block,
                       .reading = reading,
                       .number = ++launch_number};
  uint64_t hash = (uintptr_t)trace + (uintptr_t)kernel + ((uint64_t)values->grid.x << 32) + values->block.x;
  for (uint32_t i = 0; values->arguments && i < kernel->plan->root_count && i < REMEMBERED_ROOTS; ++i) {
    launch.roots[i] = root_pointer(&kernel->proof, &plan_roots(kernel->plan)[i]);
    hash = hash * 31 + launch.roots[i];
  }
  PastLaunch *slot = &launches[(hash * UINT64_C(0x9e3779b97f4a7c15) >> 32) % REMEMBERED_LAUNCHES];
  if (slot->trace == trace && slot->kernel == kernel && slot->reading == reading)
    launch.number = slot->number;
  *slot = launch;
}

static bool is_same_shape(Index3 a, Index3 b) { return a.x == b.x && a.y == b.y && a.z == b.z; }

// Zero if the launch cannot have made the record; otherwise the higher, the likelier.
static unsigned likelihood(const PastLaunch *launch, const Context *context, const FaultRecord *record,
                           const char *function) {
  if (!launch->kernel || launch->kernel->context != context) return 0;
  if (!is_same_shape(launch->grid, record->grid_size) || !is_same_shape(launch->block, record->block_size))
    return 0;
  bool has_root = false;
  for (int i = 0; i < REMEMBERED_ROOTS; ++i)
    has_root |= launch->roots[i] && (launch->roots[i] == record->origin ||
                                     launch->roots[i] - record->object.base <= record->object.size);
  bool has_name = function && !strncmp(launch->kernel->name, function, strlen(function));
  return 1 + !launch->is_proven + (launch->reading == reading) * 2 + has_root * 4 + has_name * 8;
}

// Among equals since the last reading the first is blamed, since later ones repeat its fault. Among older
// ones, the last.
static const Trace *find_launch(const Context *context, const FaultRecord *record, const Frame *frames) {
  const PastLaunch *best = NULL;
  unsigned best_likelihood = 0;
  for (const PastLaunch *launch = launches; launch < launches + REMEMBERED_LAUNCHES; ++launch) {
    unsigned own = likelihood(launch, context, record, frames ? arrlast(frames).function : NULL);
    if (own > best_likelihood ||
        (own && own == best_likelihood && (launch->number < best->number) == (launch->reading == reading))) {
      best = launch;
      best_likelihood = own;
    }
  }
  return best ? best->trace : NULL;
}

static void describe_block(Error *error) {
  ObjectKind kind = error->object.kind;
  const Block *block =
      kind == OBJECT_BLOCK || kind == OBJECT_FREED_BLOCK ? slice_or_block_at(error->object.base) : NULL;
  if (block && block->object.size != error->object.size && kind == OBJECT_BLOCK) {
    // The twin's bounds can span two objects that touch. The access left the last one, or else the first.
    const Block *last = slice_or_block_at(error->object.base + error->object.size - 1);
    if (last && error->address > error->object.base) block = last;
  }
  if (!block) return;
  error->object.base = block->object.base;
  error->object.size = block->object.size;
  error->allocation = block->allocation;
  error->release = kind == OBJECT_FREED_BLOCK ? block->release : NULL;
}

static void report_record(Context *context, const FaultRecord *record) {
  uint64_t threads = 1;
  // If the kernel is still running, this round trip lets the rest of its record arrive.
  copy_from_device(context, &(uint64_t){0}, context->channel, sizeof(uint64_t));
  copy_from_device(context, &threads, context->channel + offsetof(Channel, faults[record->slot].threads),
                   sizeof threads);
  Error error = {.kind = record->kind,
                 .frames = frames_of_site(follow(&record->site.frame)),
                 .is_on_device = true,
                 .function = record->width ? NULL : "free",
                 .address = record->address,
                 .size = record->width,
                 .count = threads,
                 .alignment = record->site.alignment,
                 .flags = record->site.flags,
                 .thread = record->thread,
                 .block = record->block,
                 .object = record->object,
                 .variable = follow(&record->site.variable)};
  describe_block(&error);
  error.launch = find_launch(context, record, error.frames);
  report_error(&error);
}

static bool is_set(const uint32_t *flag) { return __atomic_load_n(flag, __ATOMIC_ACQUIRE); }

static void report_log(Context *context) {
  const FaultLog *log = context->log;
  for (; context->records_read < LOG_RECORDS && is_set(&log->records[context->records_read].is_complete);
       ++context->records_read)
    report_record(context, &log->records[context->records_read]);
  if (is_set(&log->abandoned) && !context->has_noted_abandon) {
    context->has_noted_abandon = true;
    report_note(
        "After a fault, threads that seemed stuck in a loop were ended. They may have had more faults.");
  }
  if (is_set(&log->overflowed) && !context->has_noted_overflow) {
    context->has_noted_overflow = true;
    count_unreported_error();
    report_note("There were more distinct faults than the log holds (%d). Fix those above and run again.",
                LOG_RECORDS);
  }
}

void report_device_faults(void) {
  FOR_EACH(context, all_contexts())
    if ((*context)->log) report_log(*context);
  ++reading;
}

bool any_device_fault(void) {
  FOR_EACH(context, all_contexts())
    if ((*context)->log && is_set(&(*context)->log->records[0].is_complete)) return true;
  return false;
}
