#include "contexts.h"

#include "common/array.h"
#include "hooks.h"
#include "host/blocks/identify.h"
#include "host/blocks/quarantine.h"
#include "host/blocks/table.h"
#include "host/context/channel.h"
#include "host/context/limits.h"
#include "host/context/transfers.h"
#include "host/context/waits.h"
#include "host/driver/sight.h"
#include "host/faults/heap_leaks.h"
#include "host/faults/leaks.h"
#include "host/faults/log.h"
#include "host/kernels/coverage.h"
#include "report/options.h"

#include <cupti.h>

void take_last_look(Context *context) {
  uint64_t count = 0;
  report_last_device_faults();
  if (options.detect_leaks) read_heap_blocks(context);
  if (context->channel &&
      fetch_from_device(context, &count, CHANNEL_FIELD(context, unknown_accesses), sizeof count))
    count_unknown_accesses(count);
}

// The live blocks of pools and graphs outlast their context.
static void retire(Context *context) {
  Block **blocks = all_blocks();
  FOR_EACH(each, blocks) {
    Block *block = *each;
    block->barred &= ~context->bit;
    block->unsettled &= ~context->bit;
    if (block->fenced == context->bit) block->object.timeline = 0;
    if (block->context != context || is_freed(block) ||
        (block->source != SOURCE_POOL && block->source != SOURCE_GRAPH))
      continue;
    block->context = NULL;
    block->waste = 0;
  }
  report_leaks(context);
  context_is_gone(context);
  FOR_EACH(block, blocks)
    if ((*block)->context == context) blocks_remove(*block);
  arrfree(blocks);
  free_table_image(context);
}

static void end_context(Context *context) {
  if (!context) return;
  wait_for_context(context);
  if (context->is_gone) return;
  take_last_look(context);
  release_pool_blocks();
  if (!sees_all_calls()) confirm_all_blocks();
  retire(context);
}

static void forget_what_has_gone(Call *call) {
  (void)call;
  confirm_adopted_blocks();
}

static Context *known_context(CUcontext handle) {
  FOR_EACH(context, living_contexts())
    if ((*context)->handle == handle) return *context;
  return NULL;
}

static bool is_active(CUdevice device) {
  int answer = false;
  return !driver.cuDevicePrimaryCtxGetState(device, &(unsigned){0}, &answer) && answer;
}

static Context *known_primary(CUdevice device) {
  CUcontext handle = NULL;
  if (!is_active(device) || driver.cuDevicePrimaryCtxRetain(&handle, device)) return NULL;
  driver.cuDevicePrimaryCtxRelease(device);
  return known_context(handle);
}

static void before_reset(Call *call) {
  (void)call;
  const Context *context = current_context();
  if (context) end_context(known_primary(context->device));
}

static void before_primary_reset(Call *call) { end_context(known_primary(*ARGUMENTS(call, CUdevice))); }
static void before_destroy(Call *call) { end_context(known_context(HANDLE_ARGUMENT(call, 0))); }

// Only afterwards does it show whether this was the last reference.
static void finish_release(Call *call) {
  Context *context = call->context;
  if (context->is_gone || is_active(context->device)) return;
  context_is_gone(context);
  report_last_device_faults();
  retire(context);
  confirm_adopted_blocks();
}

static void before_release(Call *call) {
  call->context = known_primary(*ARGUMENTS(call, CUdevice));
  if (!call->context) return;
  report_device_faults();
  release_pool_blocks();
  call->finish = finish_release;
}

static void after_get_limit(Call *call) {
  const cuCtxGetLimit_params *query = call->arguments;
  const Context *context = current_context();
  if (context) *query->pvalue = programs_limit(context, query->limit, *query->pvalue);
}

static void after_set_limit(Call *call) {
  Context *context = current_context();
  if (context) note_limit_set(context, ARGUMENTS(call, cuCtxSetLimit_params)->limit);
}

const Hooks context_hooks[] = {
    {"cudaDeviceReset", .before = before_reset, .after = forget_what_has_gone, .flags = HOOK_WAITS},
    {"cudaThreadExit", .before = before_reset, .after = forget_what_has_gone, .flags = HOOK_WAITS},
    {"cuDevicePrimaryCtxReset", .before = before_primary_reset, .after = forget_what_has_gone,
     .flags = HOOK_WAITS},
    {"cuCtxDestroy", .before = before_destroy, .after = forget_what_has_gone, .flags = HOOK_WAITS},
    {"cuDevicePrimaryCtxRelease", .before = before_release},
    {"cudaDeviceGetLimit", .after = after_get_limit},
    {"cuCtxGetLimit", .after = after_get_limit},
    {"cudaDeviceSetLimit", .after = after_set_limit},
    {"cuCtxSetLimit", .after = after_set_limit},
    {0},
};
