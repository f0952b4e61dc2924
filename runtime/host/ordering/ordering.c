#include "ordering.h"

#include "clock.h"
#include "common/array.h"
#include "host/driver/sight.h"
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

// Most programs never use a pool, and for them all of this is skipped.
bool is_following_streams(void) { return now != all_finished_at; }

static Timeline *timeline_of(CUstream stream) {
  unsigned flags = 0;
  uint64_t key = stream_id(stream);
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
  if (is_following_streams()) advance(stream);
}

void note_stream_synchronized(CUstream stream) {
  const Timeline *timeline = is_following_streams() ? advance(stream) : NULL;
  if (timeline) clock_join(&finished, timeline->value, NULL);
}

static void forget_timelines(Timeline **timelines) {
  for (ptrdiff_t i = 0; i < hmlen(*timelines); ++i) arrfree((*timelines)[i].value);
  hmfree(*timelines);
}

void assume_all_finished(void) {
  if (!is_following_streams()) return;
  forget_timelines(&streams);
  forget_timelines(&events);
  arrfree(finished);
  all_finished_at = now;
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

void report_unordered_uses(Block *block, CUstream stream, const Trace *release) {
  // Without the observer, code that is not checked could have ordered the streams unseen.
  const Timeline *timeline = block->uses && sees_all_calls() ? advance(stream) : NULL;
  FOR_EACH(use, block->uses) {
    if (!timeline || use->tick.time <= all_finished_at || clock_covers(finished, use->tick) ||
        clock_covers(timeline->value, use->tick))
      continue;
    Error error = {.kind = FAULT_USE_AFTER_FREE,
                   .frames = frames_of_site(follow(&use->root->first_access.frame)),
                   .is_on_device = true,
                   .is_unordered = true,
                   .address = block->object.base,
                   .size = use->root->first_access.width,
                   .flags = use->root->first_access.flags,
                   .object = block->object,
                   .launch = use->launch,
                   .allocation = block->allocation,
                   .release = release};
    error.object.kind = OBJECT_FREED_BLOCK;
    report_error(&error);
  }
  forget_uses(block);
}

static Clock clock_of(CUevent event) {
  uint64_t key = (uintptr_t)event;
  const Timeline *known = hmgetp_null(events, key);
  return known ? known->value : NULL;
}

void note_event_recorded(CUevent event, CUstream stream) {
  const Timeline *timeline = is_following_streams() ? advance(stream) : NULL;
  uint64_t key = (uintptr_t)event;
  if (!timeline) return;
  if (hmgeti(events, key) < 0) hmputs(events, (Timeline){.key = key});
  Clock *clock = &hmgetp(events, key)->value;
  arrfree(*clock);
  clock_join(clock, timeline->value, finished);
}

void note_event_awaited(CUevent event, CUstream stream) {
  Timeline *timeline = is_following_streams() ? advance(stream) : NULL;
  if (timeline) clock_join(&timeline->value, clock_of(event), finished);
}

void note_event_finished(CUevent event) {
  if (is_following_streams()) clock_join(&finished, clock_of(event), NULL);
}
