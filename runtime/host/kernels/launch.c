#include "launch.h"

#include "host/blocks/identify.h"
#include "host/blocks/table.h"
#include "host/context/channel.h"
#include "host/context/limits.h"
#include "host/context/progress.h"
#include "host/context/transfers.h"
#include "host/driver/sight.h"
#include "trials.h"
#include "waivers.h"

void prepare_kernel(Kernel *kernel, uint32_t flags) {
  Context *context = kernel->context;
  context->has_run_unchecked |= !kernel->is_checked;
  if (!(flags & PLAN_TWIN_USES_CHANNEL)) return;
  context->has_run_checks = true;
  if (!kernel->is_connected) connect_module(context, kernel->module);
  kernel->is_connected = true;
  if (flags & PLAN_MAKES_CALLS) make_room_on_stack(context);
  if (kernel->module_uses_heap && flags & (PLAN_USES_HEAP | PLAN_MAKES_CALLS)) make_room_on_heap(context);
}

static unsigned work_of(const Launch *launch) {
  uint32_t flags = launch->flags;
  return (launch->is_suspect ? WORK_IS_SUSPECT : 0) | (flags & PLAN_TWIN_USES_TABLE ? WORK_READS_TABLE : 0) |
         (flags & (PLAN_POLLS | PLAN_CALLS_OTHER_FILES) ? WORK_MAY_WAIT : 0);
}

bool begin_launch(const Launch *launch) {
  Context *context = launch->context;
  if (launch->flags & PLAN_TWIN_USES_TABLE) {
    if (!sees_all_calls()) confirm_some_blocks();
    require_memory(context, publish_table);
  }
  if (launch->gates) timeline_index(context, launch->stream); // The device has to hear of a new one first.
  if (launch->flags & PLAN_TWIN_USES_CHANNEL) order_after_transfers(context, launch->stream);
  if (launch->flags & PLAN_TWIN_USES_TABLE) pass_fences(context, launch->home, launch->stream);
  if (launch->gates) set_gates(context, launch->stream, launch->gates);
  if (work_of(launch)) note_work_begins(context, work_of(launch));
  return work_of(launch) || launch->gates;
}

void end_launch(const Launch *launch) {
  if (launch->gates) set_gates(launch->context, launch->stream, 0);
  if (work_of(launch)) note_work_sent(launch->context, work_of(launch), launch->home, launch->stream);
  if (launch->doubtful_roots)
    begin_trial(launch->context, launch->doubtful_roots, launch->home, launch->stream);
}

void expect_unseen_launches(Context *context) {
  note_unseen_work(context);
  if (context->header.table && publish_table(context)) finish_transfers(context);
}
