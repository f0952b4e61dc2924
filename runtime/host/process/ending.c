#include "ending.h"

#include "common/array.h"
#include "host/calls/contexts.h"
#include "host/context/progress.h"
#include "host/context/waits.h"
#include "host/faults/log.h"
#include "host/kernels/coverage.h"
#include "report/destinations.h"
#include "report/errors.h"
#include "report/options.h"
#include "report/symbols.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

void wait_for_kernels(void) {
  FOR_EACH(context, living_contexts())
    if ((*context)->has_run_checks && !(*context)->is_unreachable &&
        !(work_in_flight(*context) & WORK_MAY_WAIT))
      wait_briefly_for(*context, 1);
}

// A kernel that may be waiting for the host is not going to end.
void collect_last_faults(int patience_seconds) {
  for (ptrdiff_t i = 0; i < arrlen(living_contexts()); ++i) {
    Context *context = living_contexts()[i];
    if (context->has_run_checks && !context->is_unreachable &&
        wait_briefly_for(context, work_in_flight(context) & WORK_MAY_WAIT ? 1 : patience_seconds))
      take_last_look(context);
  }
  report_last_device_faults();
}

void report_crash(const Signal *crash) {
  if (crash->number == SIGSEGV || crash->number == SIGBUS)
    report_note("The host crashed with SIG%s at address %p", sigabbrev_np(crash->number), crash->address);
  else
    report_note("The host crashed with SIG%s", sigabbrev_np(crash->number));
  Frame *frames = frames_of_trace(trace_from_addresses(crash->return_addresses, crash->depth));
  report_frames("at", frames);
  frames_free(frames);
  if (recent_kernel(0)) report_note("    The last kernels launched, newest first:");
  for (unsigned age = 0; recent_kernel(age); ++age) {
    char *name = short_name(recent_kernel(age)->name);
    report_note("        %s", name);
    free(name);
  }
}

int finish_run(int status) {
  // A process that only `gpubounds run` has brought the runtime into keeps quiet, unless it has something to
  // say.
  options.summary &= has_checked_code() || error_count();
  if (options.summary) report_coverage();
  finish_reporting();
  return error_count() && !(status & 0xff) ? (int)options.exitcode : status;
}
