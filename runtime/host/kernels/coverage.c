#include "coverage.h"

#include "common/array.h"
#include "host/driver/sight.h"
#include "report/errors.h"
#include "report/symbols.h"

#include <inttypes.h>
#include <stdlib.h>

enum { RECENT_LAUNCHES = 4 };

static const char *const names[COVERAGE_COUNT] = {"proven", "checked", "partly checked", "unchecked"};
static const Kernel *recent[RECENT_LAUNCHES];
static unsigned launch_number;
static uint64_t unknown_accesses;

static Coverage coverage_of(const Kernel *kernel, uint32_t flags) {
  if (!kernel->is_checked) return COVERAGE_NONE;
  if (flags & PLAN_HAS_UNCHECKED_ACCESSES) return COVERAGE_PARTIAL;
  return flags & PLAN_TWIN_USES_CHANNEL ? COVERAGE_CHECKED : COVERAGE_PROVEN;
}

void count_launch(Kernel *kernel, uint32_t flags) {
  ++kernel->launches[coverage_of(kernel, flags)];
  recent[++launch_number % RECENT_LAUNCHES] = kernel;
}

void discount_launch(Kernel *kernel, uint32_t flags) {
  --kernel->launches[coverage_of(kernel, flags)];
  --launch_number;
}

void count_unknown_accesses(uint64_t count) { unknown_accesses += count; }

const Kernel *recent_kernel(unsigned age) {
  return age < RECENT_LAUNCHES ? recent[(launch_number - age) % RECENT_LAUNCHES] : NULL;
}

void report_coverage(void) {
  uint64_t totals[COVERAGE_COUNT] = {0};
  FOR_EACH(kernel, all_kernels())
    for (Coverage kind = 0; kind < COVERAGE_COUNT; ++kind) totals[kind] += (*kernel)->launches[kind];
  report_note("    Launches: %" PRIu64 " %s, %" PRIu64 " %s, %" PRIu64 " %s, %" PRIu64 " %s; %" PRIu64
              " accesses to unknown memory%s",
              totals[0], names[0], totals[1], names[1], totals[2], names[2], totals[3], names[3],
              unknown_accesses, sees_all_calls() ? "" : "; calls from unchecked code were not seen");
  for (Coverage kind = COVERAGE_CHECKED; kind < COVERAGE_COUNT; ++kind)
    FOR_EACH(kernel, all_kernels()) {
      char *name = (*kernel)->launches[kind] ? short_name((*kernel)->name) : NULL;
      if (name) report_note("        %" PRIu64 " %s: %s", (*kernel)->launches[kind], names[kind], name);
      free(name);
    }
}
