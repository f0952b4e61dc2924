#include "log.h"

#include "common/array.h"
#include "host/blocks/blocks.h"
#include "host/context/channel.h"
#include "host/context/progress.h"
#include "host/context/transfers.h"
#include "host/kernels/arguments.h"
#include "host/kernels/history.h"
#include "observations.h"
#include "report/errors.h"

#include <stdlib.h>

// A site as its first record described it. The text stays in the log.
typedef struct {
  uint32_t key; // The slot.
  const SourceFrame *frame;
  const char *variable;
} SiteText;

typedef struct {
  uint64_t slot;
  const Trace *launch;
} Occasion;

typedef struct LogReader {
  SiteText *sites;
  struct {
    Occasion key;
    bool value;
  } *reported;
  bool has_noted_overflow, has_noted_abandon;
} LogReader;

// A record as it is sorted: by launch, and within a launch by time or else by the order of the code.
typedef struct {
  FaultRecord record;
  uint32_t first_of_grid, rank;
} Entry;

// For those who cannot take the lock.
enum { WATCHED_LOG_LIMIT = 64 };
static const FaultLog *watched_logs[WATCHED_LOG_LIMIT];
static bool has_faults;

// A twin's bounds can span two objects that touch. The access left the last one, or else the first.
static void choose_among_joined(Error *error) {
  Object first = known_object_at(error->object.base);
  Object last = known_object_at(error->object.base + error->object.size - 1);
  if (error->flags & SITE_IN_TWIN && first.base == error->object.base && first.limit == last.base &&
      first.size + last.size == error->object.size)
    error->object = block_object(error->address > first.base ? last.base : first.base,
                                 error->address > first.base ? last.size : first.size, 0);
}

// By now another block may have the address.
static void describe_block(Error *error) {
  if (error->object.kind == OBJECT_RELEASED_BLOCK) error->object.kind = OBJECT_FREED_BLOCK;
  ObjectKind kind = error->object.kind;
  if (kind == OBJECT_BLOCK) choose_among_joined(error);
  if (kind != OBJECT_BLOCK && kind != OBJECT_FREED_BLOCK && kind != OBJECT_PEER_BLOCK) return;
  const Block *block = slice_or_block_at(error->object.base);
  if (block && error->object.size != block->object.size && error->object.size)
    block = block_at(error->object.base);
  if (!block || block->object.base != error->object.base) return;
  if (!error->object.size)
    error->object.size = block->object.size; // A twin gets none for a block that is not live.
  if (error->object.size != block->object.size) return;
  error->allocation = block->allocation;
  error->release = kind == OBJECT_FREED_BLOCK ? block->release : NULL;
}

static void report_record(Context *context, FaultRecord *record) {
  LogReader *reader = context->reader;
  const SiteText *site = hmgetp_null(reader->sites, record->slot);
  bool is_observation = record->kind >= FAULT_KIND_COUNT;
  if (!site) return;
  const SourceFrame *outermost = outermost_frame(site->frame);
  FoundLaunch launch = find_launch(context, record, outermost ? follow(&outermost->function) : NULL);
  if (is_observation && !convict_observation(context, launch.kernel, record)) return;
  has_faults = true;
  Occasion occasion = {record->slot, launch.trace};
  if (hmget(reader->reported, occasion)) return;
  hmput(reader->reported, occasion, true);
  uint64_t threads = 1;
  if (!is_observation)
    fetch_from_device(context, &threads, CHANNEL_FIELD(context, faults[record->slot].threads),
                      sizeof threads);
  Error error = {.kind = record->kind,
                 .frames = frames_of_site(site->frame),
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
                 .variable = site->variable,
                 .launch = occasion.launch};
  describe_block(&error);
  report_error(&error);
}

static bool is_set(const uint32_t *flag) { return __atomic_load_n(flag, __ATOMIC_ACQUIRE); }

static bool is_written(const FaultLog *log, uint32_t number) {
  return __atomic_load_n(&log->records[number % LOG_RECORDS].sequence, __ATOMIC_ACQUIRE) == number + 1;
}

static uint32_t next_unread(const FaultLog *log) {
  return __atomic_load_n(&log->records_read, __ATOMIC_RELAXED);
}

// Returns a new array of the unread records, and gives their places back to the device.
static Entry *take_records(Context *context, bool skips_holes) {
  FaultLog *log = context->log;
  uint32_t first = log->records_read;
  uint32_t end = first;
  for (uint32_t number = first; number - first < LOG_RECORDS && (skips_holes || number == end); ++number)
    if (is_written(log, number)) end = number + 1;
  if (end == first) return NULL;
  // If the kernel is still running, this round trip lets the rest of its records arrive.
  fetch_from_device(context, &(uint64_t){0}, context->channel, sizeof(uint64_t));
  Entry *entries = NULL;
  for (uint32_t number = first; number != end; ++number) {
    const FaultRecord *record = &log->records[number % LOG_RECORDS];
    if (!is_written(log, number)) continue;
    if (record->is_first)
      hmputs(context->reader->sites,
             ((SiteText){record->slot, follow(&record->site.frame), follow(&record->site.variable)}));
    arrput(entries, ((Entry){.record = *record, .rank = number - first}));
  }
  __atomic_store_n(&log->records_read, end, __ATOMIC_RELEASE);
  return entries;
}

static int compare_entries(const void *first, const void *second) {
  const Entry *a = first;
  const Entry *b = second;
  if (a->first_of_grid != b->first_of_grid) return a->first_of_grid < b->first_of_grid ? -1 : 1;
  if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
  return (a->record.sequence > b->record.sequence) - (a->record.sequence < b->record.sequence);
}

// A twin records most faults as its threads end. A cause comes before its effects in the code, as a rule.
static void sort_entries(Entry *entries) {
  struct {
    uint32_t key;
    uint32_t first;
    bool is_twin;
  } *grids = NULL;
  FOR_EACH(entry, entries) {
    if (hmgeti(grids, entry->record.grid) < 0)
      hmputs(grids, ((__typeof__(*grids)){entry->record.grid, entry->rank, false}));
    hmgetp(grids, entry->record.grid)->is_twin |= entry->record.site.flags & SITE_IN_TWIN;
  }
  FOR_EACH(entry, entries) {
    entry->first_of_grid = hmgetp(grids, entry->record.grid)->first;
    if (hmgetp(grids, entry->record.grid)->is_twin) entry->rank = entry->record.site.position;
  }
  hmfree(grids);
  if (entries) qsort(entries, arrlenu(entries), sizeof *entries, compare_entries);
}

static LogReader *reader_of(Context *context) {
  if (!context->reader) {
    const FaultLog **place = watched_logs;
    while (*place && place < watched_logs + WATCHED_LOG_LIMIT - 1) ++place;
    __atomic_store_n(place, context->log, __ATOMIC_RELEASE);
  }
  return PART_OF(context, reader);
}

static void report_log(Context *context, bool skips_holes) {
  const FaultLog *log = context->log;
  LogReader *reader = reader_of(context);
  bool is_idle =
      context->arguments && !context->is_unreachable && !(work_in_flight(context) & WORK_READS_TABLE);
  Entry *entries = take_records(context, skips_holes);
  sort_entries(entries);
  FOR_EACH(entry, entries) report_record(context, &entry->record);
  arrfree(entries);
  if (is_idle) forget_arguments(context);
  if (is_set(&log->abandoned) && !reader->has_noted_abandon) {
    reader->has_noted_abandon = true;
    report_note(
        "After a fault, threads that seemed stuck in a loop were ended. They may have had more faults.");
  }
  if (is_set(&log->overflowed) && !reader->has_noted_overflow) {
    reader->has_noted_overflow = true;
    count_unreported_error();
    report_note("There were more distinct faults than the log holds (%d). Fix those above and run again.",
                LOG_FAULTS);
  }
}

static void report_logs(bool skips_holes) {
  for (ptrdiff_t i = 0; i < arrlen(all_contexts()); ++i)
    if (all_contexts()[i]->log) report_log(all_contexts()[i], skips_holes);
  note_reading();
}

void report_device_faults(void) { report_logs(false); }
void report_last_device_faults(void) { report_logs(true); }

void make_room_in_log(Context *context) {
  enum { BACKLOG_LIMIT = 256 };
  if (!context->log) return;
  reader_of(context);
  if (is_written(context->log, next_unread(context->log) + BACKLOG_LIMIT)) report_log(context, false);
}

bool any_record_is_unread(void) {
  for (size_t i = 0; i < WATCHED_LOG_LIMIT; ++i) {
    const FaultLog *log = __atomic_load_n(&watched_logs[i], __ATOMIC_ACQUIRE);
    if (log && is_written(log, next_unread(log))) return true;
  }
  return false;
}

bool any_device_fault(void) { return has_faults; }
