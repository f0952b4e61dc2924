#include "progress.h"

#include "channel.h"
#include "common/array.h"
#include "host/driver/sight.h"
#include "host/driver/threads.h"
#include "transfers.h"

#include <sched.h>
#include <sys/param.h>

enum { READERS_TIMELINE = TIMELINE_THAT_STANDS_STILL + 1, FIRST_STREAM_TIMELINE };

enum { PATIENCE_MILLISECONDS = 1000 };

// A run of launches in one stream, and an event behind the last of them.
typedef struct {
  uint64_t stream;
  Context *home;
  CUevent event;
  unsigned kinds;
  uint32_t generation; // When its first launch was made.
} Batch;

typedef struct Progress {
  Batch *batches;
  unsigned unsent_readers, unsent_waiters;
  unsigned unseen;
  unsigned lasting;           // The kinds that did not end in time.
  uint32_t generation;        // The value of the last fence after the readers.
  uint32_t unsent_generation; // When the oldest unsent launch began.
  uint32_t passed_generation; // As the device has it, or soon will.
  bool has_new_readers;       // Since that fence.
  struct {
    uint64_t key;
    uint16_t value;
  } *timelines;
  uint32_t fences[CHANNEL_TIMELINES];
} Progress;

static void drop_finished(Progress *progress) {
  for (ptrdiff_t i = arrlen(progress->batches) - 1; i >= 0; --i) {
    Batch batch = progress->batches[i];
    if (!event_has_happened(batch.home, batch.event)) continue;
    release_event(batch.home, batch.event);
    arrdel(progress->batches, i);
  }
}

void note_work_begins(Context *context, unsigned kinds) {
  Progress *progress = PART_OF(context, progress);
  if (!progress->unsent_readers && !progress->unsent_waiters)
    progress->unsent_generation = progress->generation;
  progress->unsent_readers += !!(kinds & WORK_READS_TABLE);
  progress->unsent_waiters += !!(kinds & WORK_MAY_WAIT);
  progress->has_new_readers |= kinds & WORK_READS_TABLE;
}

// A stream's first batch stays as it is while a second grows. So one of them ends although the stream stays
// busy.
static Batch *batch_to_extend(Progress *progress, uint64_t stream, uint32_t generation) {
  Batch *last = NULL;
  int count = 0;
  FOR_EACH(batch, progress->batches)
    if (batch->stream == stream) {
      last = batch;
      ++count;
    }
  return count > 1 || (last && last->generation == generation) ? last : NULL;
}

void note_work_sent(Context *context, unsigned kinds, Context *home, CUstream stream) {
  enum { PRUNING_INTERVAL = 32 };
  Progress *progress = PART_OF(context, progress);
  progress->unsent_readers -= !!(kinds & WORK_READS_TABLE);
  progress->unsent_waiters -= !!(kinds & WORK_MAY_WAIT);
  Batch batch = {stream_id(stream), home, NULL, kinds, progress->unsent_generation};
  if (batch.stream == NO_STREAM || !home) return; // Nothing was launched.
  Batch *open = batch_to_extend(progress, batch.stream, batch.generation);
  // Work that may wait is not to outlive its event in a batch that others keep going.
  if (open && open->kinds & ~kinds & WORK_MAY_WAIT && arrlen(progress->batches) < PRUNING_INTERVAL)
    open = NULL;
  if (open && record_event_again(home, open->event, stream)) {
    open->kinds |= kinds;
    return;
  }
  if (arrlen(progress->batches) % PRUNING_INTERVAL == PRUNING_INTERVAL - 1) drop_finished(progress);
  batch.event = record_event(home, stream);
  if (batch.event)
    arrput(progress->batches, batch);
  else if (!lasting_error(home))
    note_unseen_work(context);
}

void note_unseen_work(Context *context) {
  PART_OF(context, progress)->unseen = WORK_READS_TABLE | WORK_IS_UNSEEN;
}

unsigned work_in_flight(Context *context) {
  Progress *progress = PART_OF(context, progress);
  unsigned kinds = progress->unseen | (progress->unsent_readers ? WORK_READS_TABLE : 0) |
                   (progress->unsent_waiters ? WORK_MAY_WAIT : 0);
  drop_finished(progress);
  FOR_EACH(batch, progress->batches) kinds |= batch->kinds;
  return kinds;
}

bool work_ends_soon(Context *context, unsigned kinds) {
  Progress *progress = PART_OF(context, progress);
  struct timespec deadline = after_milliseconds(progress->lasting & kinds ? 0 : PATIENCE_MILLISECONDS);
  progress->lasting |= kinds;
  while (work_in_flight(context) & kinds) {
    if (has_passed(deadline)) return false;
    sched_yield();
  }
  progress->lasting &= ~kinds;
  return true;
}

Fence fence_after_readers(Context *context) {
  if (!(work_in_flight(context) & WORK_READS_TABLE)) return (Fence){0};
  Progress *progress = context->progress;
  progress->generation += progress->has_new_readers || !progress->generation;
  progress->has_new_readers = false;
  return (Fence){READERS_TIMELINE, progress->generation};
}

// The last fence that only the readers in `stream` may keep from being passed.
static uint32_t generation_reached(Progress *progress, uint64_t stream) {
  uint32_t reached = progress->unsent_readers ? progress->unsent_generation : progress->generation;
  drop_finished(progress);
  FOR_EACH(batch, progress->batches)
    if (batch->kinds & WORK_READS_TABLE && batch->stream != stream) reached = MIN(reached, batch->generation);
  return reached;
}

bool has_given_fences(Context *context) { return PART_OF(context, progress)->generation; }

bool readers_have_passed(Context *context, uint32_t fence) {
  Progress *progress = PART_OF(context, progress);
  return !fence || (!progress->unseen && generation_reached(progress, NO_STREAM) >= fence);
}

uint16_t timeline_index(Context *context, CUstream stream) {
  Progress *progress = PART_OF(context, progress);
  uint64_t id = stream_id(stream);
  uint16_t timeline = hmget(progress->timelines, id);
  if (timeline || id == NO_STREAM) return timeline;
  if (hmlen(progress->timelines) == CHANNEL_TIMELINES - FIRST_STREAM_TIMELINE) {
    if (work_in_flight(context)) return 0;
    hmfree(progress->timelines); // Their counts go on, so old fences stay passed.
  }
  timeline = FIRST_STREAM_TIMELINE + hmlen(progress->timelines);
  hmput(progress->timelines, id, timeline);
  if (timeline >= context->header.timeline_count) {
    context->header.timeline_count = timeline + 1;
    send_header(context);
  }
  return timeline;
}

Fence fence_in_stream(Context *context, CUstream stream) {
  Fence fence = fence_after_readers(context);
  uint16_t timeline = fence.timeline ? timeline_index(context, stream) : 0;
  if (!timeline) return fence;
  uint32_t value = ++context->progress->fences[timeline];
  return driver.cuStreamWriteValue32(stream, CHANNEL_FIELD(context, fences[timeline]), value, 0)
             ? fence
             : (Fence){timeline, value};
}

void pass_fences(Context *context, const Context *home, CUstream stream) {
  Progress *progress = PART_OF(context, progress);
  if (progress->passed_generation == progress->generation) return;
  uint32_t reached = generation_reached(progress, home == context ? stream_id(stream) : NO_STREAM);
  if (reached <= progress->passed_generation) return;
  progress->passed_generation = reached;
  if (home == context)
    driver.cuStreamWriteValue32(stream, CHANNEL_FIELD(context, fences[READERS_TIMELINE]), reached, 0);
  else
    send_to_device(context, CHANNEL_FIELD(context, fences[READERS_TIMELINE]), &reached, sizeof reached);
}
