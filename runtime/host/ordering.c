#include "ordering.h"

#include "clock.h"
#include "common/array.h"
#include "device_state.h"
#include "hooks.h"
#include "observer.h"
#include "report/errors.h"

// The latest kernel on one stream that uses a block.
typedef struct StreamUse {
  Tick tick;
  const PlanRoot *root;
  const Trace *launch;
} StreamUse;

typedef struct {
  uint64_t key; // The driver's ID of a stream, or the handle of an event.
  Clock value;
  bool is_blocking, is_legacy;
} Timeline;

static Timeline *streams;
static Timeline *events;
static Clock finished; // What the host has waited for.
static uint64_t now;
static uint64_t all_finished_at;
static int open_captures;

bool any_capture_is_open(void) { return open_captures > 0; }

// Most programs never use a pool, and for them all of this is skipped.
static bool is_following(void) { return now != all_finished_at; }

static Timeline *timeline_of(CUstream stream) {
  unsigned flags = 0;
  uint64_t key = any_capture_is_open() && is_capturing(stream) ? NO_STREAM : stream_id(stream);
  if (key == NO_STREAM) return NULL;
  if (hmgeti(streams, key) < 0) {
    driver.cuStreamGetFlags(stream, &flags);
    hmputs(streams, ((Timeline){.key = key,
                                .is_blocking = !(flags & CU_STREAM_NON_BLOCKING),
                                .is_legacy = stream == CU_STREAM_LEGACY}));
  }
  return hmgetp(streams, key);
}

// The legacy stream and the blocking streams wait for each other.
static Timeline *advance(CUstream stream) {
  Timeline *own = timeline_of(stream);
  for (ptrdiff_t i = 0; own && own->is_blocking && i < hmlen(streams); ++i)
    if (streams[i].is_blocking && (own->is_legacy || streams[i].is_legacy))
      clock_join(&own->value, streams[i].value, finished);
  return own;
}

void note_stream_work(CUstream stream) {
  if (is_following()) advance(stream);
}

void note_stream_synchronized(CUstream stream) {
  const Timeline *timeline = is_following() ? advance(stream) : NULL;
  if (timeline) clock_join(&finished, timeline->value, NULL);
}

static void forget_timelines(Timeline **timelines) {
  for (ptrdiff_t i = 0; i < hmlen(*timelines); ++i) arrfree((*timelines)[i].value);
  hmfree(*timelines);
}

static void assume_all_finished(void) {
  forget_timelines(&streams);
  forget_timelines(&events);
  arrfree(finished);
  all_finished_at = now;
}

void note_context_synchronized(Context *context) {
  if (is_following()) assume_all_finished();
  if (context) note_idle(context);
}

void note_use(Block *block, CUstream stream, const PlanRoot *root, const Trace *launch) {
  enum { TIMELINE_LIMIT = 1024 };
  if (hmlen(streams) > TIMELINE_LIMIT || hmlen(events) > TIMELINE_LIMIT * TIMELINE_LIMIT)
    assume_all_finished();
  Timeline *timeline = advance(stream);
  if (!timeline) return;
  StreamUse use = {{timeline->key, ++now}, root, launch};
  clock_include(&timeline->value, use.tick);
  for (ptrdiff_t i = arrlen(block->uses) - 1; i >= 0; --i)
    if (block->uses[i].tick.stream == use.tick.stream || block->uses[i].tick.time <= all_finished_at)
      arrdelswap(block->uses, i);
  arrput(block->uses, use);
}

void forget_uses(Block *block) { arrfree(block->uses); }

void report_unordered_uses(Call *free_call, Block *block, CUstream stream) {
  // Without the observer, code that is not checked could have ordered the streams unseen.
  const Timeline *timeline = block->uses && observer_is_active() ? advance(stream) : NULL;
  FOR_EACH(use, block->uses) {
    if (!timeline || use->tick.time <= all_finished_at || clock_covers(finished, use->tick) ||
        clock_covers(timeline->value, use->tick))
      continue;
    Error error = {.kind = FAULT_USE_AFTER_FREE,
                   .frames = frames_of_site(follow(&use->root->first_access.frame)),
                   .is_on_device = true,
                   .is_unordered = true,
                   .address = block->object.base,
                   .size = use->root->first_width,
                   .flags = use->root->first_access.flags,
                   .object = block->object,
                   .launch = use->launch,
                   .allocation = block->allocation,
                   .release = trace_of(free_call)};
    error.object.kind = OBJECT_FREED_BLOCK;
    report_error(&error);
  }
  forget_uses(block);
}

static CUstream stream_argument(const Call *call) {
  return stream_of(call, ARGUMENTS(call, CUstream)[call->hooks->variant]);
}

static Clock event_argument(const Call *call, int position) {
  uint64_t event = ARGUMENTS(call, uint64_t)[position];
  const Timeline *known = hmgetp_null(events, event);
  return known ? known->value : NULL;
}

static void after_record(Call *call) {
  const Timeline *timeline = is_following() ? advance(stream_argument(call)) : NULL;
  uint64_t event = ARGUMENTS(call, uint64_t)[0];
  if (!timeline) return;
  if (hmgeti(events, event) < 0) hmputs(events, (Timeline){.key = event});
  Clock *clock = &hmgetp(events, event)->value;
  arrfree(*clock);
  clock_join(clock, timeline->value, finished);
}

static void after_wait(Call *call) {
  Timeline *timeline = is_following() ? advance(stream_argument(call)) : NULL;
  if (timeline) clock_join(&timeline->value, event_argument(call, 1), finished);
}

static void after_event_finished(Call *call) {
  if (is_following()) clock_join(&finished, event_argument(call, 0), NULL);
}

static void after_stream_finished(Call *call) { note_stream_synchronized(stream_argument(call)); }

static void after_context_finished(Call *call) {
  (void)call;
  note_context_synchronized(current_context());
}

static void after_unknown_order(Call *call) {
  (void)call;
  assume_all_finished();
}

static void after_capture_begins(Call *call) {
  (void)call;
  ++open_captures;
}

static void after_capture_ends(Call *call) {
  open_captures -= open_captures && call->result != CUDA_ERROR_ILLEGAL_STATE;
}

const Hooks ordering_hooks[] = {
    BOTH_APIS("EventRecord", .after = after_record, .variant = 1),
    BOTH_APIS("EventRecordWithFlags", .after = after_record, .variant = 1),
    BOTH_APIS("StreamWaitEvent", .after = after_wait),
    BOTH_APIS("EventSynchronize", .after = after_event_finished, .flags = HOOK_WAITS),
    BOTH_APIS("EventQuery", .after = after_event_finished, .flags = HOOK_WAITS),
    BOTH_APIS("StreamSynchronize", .after = after_stream_finished, .flags = HOOK_WAITS),
    BOTH_APIS("StreamQuery", .after = after_stream_finished, .flags = HOOK_WAITS),
    BOTH_APIS("EventElapsedTime", .after = after_unknown_order),
    BOTH_APIS("LaunchHostFunc", .after = after_unknown_order),
    BOTH_APIS("StreamAddCallback", .after = after_unknown_order),
    BOTH_APIS("WaitExternalSemaphoresAsync", .after = after_unknown_order),
    BOTH_APIS("StreamBeginCapture", .after = after_capture_begins),
    BOTH_APIS("StreamBeginCaptureToGraph", .after = after_capture_begins),
    BOTH_APIS("StreamEndCapture", .after = after_capture_ends, .after_failure = after_capture_ends),
    {"cudaDeviceSynchronize", .after = after_context_finished, .flags = HOOK_WAITS},
    {"cudaThreadSynchronize", .after = after_context_finished, .flags = HOOK_WAITS},
    {"cuCtxSynchronize", .after = after_context_finished, .flags = HOOK_WAITS},
    {"cuCtxWaitEvent", .after = after_unknown_order},
    {"cuCtxRecordEvent", .after = after_unknown_order},
    {"cuStreamWaitValue32", .after = after_unknown_order},
    {"cuStreamWaitValue64", .after = after_unknown_order},
    {"cuStreamBatchMemOp", .after = after_unknown_order},
    {0},
};
