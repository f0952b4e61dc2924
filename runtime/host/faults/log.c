#include "log.h"

#include "common/array.h"
#include "host/blocks/blocks.h"
#include "host/context/channel.h"
#include "host/context/progress.h"
#include "host/context/transfers.h"
#include "host/kernels/arguments.h"
#include "host/kernels/descriptors.h"
#include "host/kernels/history.h"
#include "host/kernels/sites.h"
#include "observations.h"
#include "report/errors.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  SiteIdentity site;
  uint64_t kind;
  const Trace *launch;
} Occasion;

typedef struct LogReader {
  struct {
    Occasion key;
    bool value;
  } *reported;
  unsigned launches_since_reading;
  bool has_noted_overflow;
} LogReader;

// A record as it is sorted: by launch, and within a launch by time or else by the order of the code.
typedef struct {
  FaultRecord record;
  const Site *site;
  bool is_observation;
  uint32_t arrival, first_of_grid, rank;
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
  if (kind == OBJECT_FREED_ARRAY) {
    error->allocation = history_of_array(error->object.base).allocation;
    error->release = history_of_array(error->object.base).release;
  }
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

static uint32_t count_threads(Context *context, const Entry *entry) {
  Site now = {0};
  if (!entry->is_observation)
    fetch_from_device(context, &now, (CUdeviceptr)entry->record.question.site, sizeof now);
  // Another module may have the address by now.
  bool is_same = !memcmp(&now.identity, &entry->record.site, sizeof now.identity);
  return is_same && now.threads ? now.threads : 1;
}

static void report_entry(Context *context, Entry *entry) {
  FaultRecord *record = &entry->record;
  Question *access = &record->question;
  const SourceFrame *frame = follow(&entry->site->frame);
  FoundLaunch launch = find_launch(context, record, frame ? follow(&outermost_frame(frame)->function) : NULL);
  if (entry->is_observation && !judge_observation(context, launch.kernel, record->outcome, access)) return;
  has_faults = true;
  FaultKind kind =
      entry->is_observation ? fault_in(access->object.kind, true) : record->outcome & ~OUTCOME_IS_WAIVED;
  Occasion occasion = {record->site, kind, launch.trace};
  if (hmget(context->reader->reported, occasion)) return;
  hmput(context->reader->reported, occasion, true);
  Error error = {.kind = kind,
                 .frames = frames_of_site(frame),
                 .is_on_device = true,
                 .function = access->width ? NULL : "free",
                 .address = access->address,
                 .size = access->width,
                 .count = count_threads(context, entry),
                 .alignment = entry->site->alignment,
                 .flags = entry->site->flags,
                 .thread = record->thread,
                 .block = record->block,
                 .object = access->object,
                 .variable = follow(&entry->site->variable),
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

// A twin leaves out what the site and the tag of its bounds say.
static void add_entry(Context *context, Entry **entries, FaultRecord record, bool is_observation) {
  static const Site nowhere;
  Question *access = &record.question;
  const Site *site = find_site(context, record.site, (CUdeviceptr)access->site);
  if (site && site->width) access->width = site->width;
  if (origin_is_tag(access->origin))
    access->object = (Object){.base = access->object.base,
                              .size = access->object.size,
                              .kind = tagged_kind(access->origin),
                              .space = tagged_space(access->origin)};
  Entry entry = {record, site ? site : &nowhere, is_observation, .arrival = arrlenu(*entries)};
  arrput(*entries, entry);
}

// Returns a new array of the unread records, and gives their places back to the device.
static Entry *take_records(Context *context, bool skips_holes) {
  FaultLog *log = context->log;
  uint32_t first = log->records_read;
  uint32_t end = first;
  for (uint32_t number = first; number - first < LOG_RECORDS && (skips_holes || number == end); ++number)
    if (is_written(log, number)) end = number + 1;
  bool has_observations = is_set(&log->has_observations);
  if (end == first && !has_observations) return NULL;
  if (has_observations) __atomic_store_n(&log->has_observations, false, __ATOMIC_SEQ_CST);
  // If the kernel is still running, this round trip lets the rest of its records arrive.
  fetch_from_device(context, &(uint64_t){0}, context->channel, sizeof(uint64_t));
  Entry *entries = NULL;
  for (uint32_t number = first; number != end; ++number)
    if (is_written(log, number)) add_entry(context, &entries, log->records[number % LOG_RECORDS], false);
  __atomic_store_n(&log->records_read, end, __ATOMIC_RELEASE);
  for (FaultRecord *record = log->observations;
       has_observations && record < log->observations + LOG_OBSERVATIONS; ++record) {
    if (!is_set(&record->sequence)) continue;
    __atomic_store_n(&record->sequence, 0, __ATOMIC_SEQ_CST);
    add_entry(context, &entries, *record, true);
  }
  context->reader->launches_since_reading = 0;
  return entries;
}

static int compare_entries(const void *first, const void *second) {
  const Entry *a = first;
  const Entry *b = second;
  if (a->first_of_grid != b->first_of_grid) return a->first_of_grid < b->first_of_grid ? -1 : 1;
  if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
  return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

// A twin records most faults some time after they happen. A cause comes before its effects in the code, as a
// rule.
static void sort_entries(Entry *entries) {
  struct {
    uint32_t key;
    uint32_t first;
    bool is_twin;
  } *grids = NULL;
  FOR_EACH(entry, entries) {
    if (hmgeti(grids, entry->record.grid) < 0)
      hmputs(grids, ((__typeof__(*grids)){entry->record.grid, entry->arrival, false}));
    hmgetp(grids, entry->record.grid)->is_twin |= entry->site->flags & SITE_IN_TWIN;
  }
  FOR_EACH(entry, entries) {
    entry->first_of_grid = hmgetp(grids, entry->record.grid)->first;
    entry->rank = hmgetp(grids, entry->record.grid)->is_twin ? entry->site->position : entry->arrival;
  }
  hmfree(grids);
  qsort(entries, arrlenu(entries), sizeof *entries, compare_entries);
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
  if (entries) sort_entries(entries);
  FOR_EACH(entry, entries) report_entry(context, entry);
  arrfree(entries);
  if (is_idle) forget_arguments(context);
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
  enum { BACKLOG_LIMIT = 256, OBSERVING_LAUNCH_LIMIT = 64 };
  if (!context->log) return;
  // Observations may take each other's places.
  bool is_crowded = ++reader_of(context)->launches_since_reading > OBSERVING_LAUNCH_LIMIT &&
                    is_set(&context->log->has_observations);
  if (is_crowded || is_written(context->log, next_unread(context->log) + BACKLOG_LIMIT))
    report_log(context, false);
}

bool any_record_is_unread(void) {
  for (size_t i = 0; i < WATCHED_LOG_LIMIT; ++i) {
    const FaultLog *log = __atomic_load_n(&watched_logs[i], __ATOMIC_ACQUIRE);
    if (log && (is_written(log, next_unread(log)) || is_set(&log->has_observations))) return true;
  }
  return false;
}

bool any_device_fault(void) { return has_faults; }
