#include "record.h"

#include <stddef.h>

#define SPECIAL(name) __nvvm_read_ptx_sreg_##name()

// Tells apart each kind at each site in each launch. A hash would now and then take a new fault for an old
// one.
static uint64_t key_of(Inquiry inquiry, uint32_t kind) {
  _Static_assert(FAULT_KIND_COUNT + OBSERVED_UNSETTLED < sizeof(Site),
                 "a kind must not lead to the next site");
  return ((uint64_t)inquiry->question.site + kind) << 32 | (uint32_t)SPECIAL(gridid);
}

static uint32_t hash_of(uint64_t key) {
  return (uint32_t)(key >> 32) * 0x9e3779b1U + (uint32_t)key * 0xc2b2ae35U;
}

// Marks that evict each other only cause repeats.
static uint64_t *launch_mark(uint64_t key) {
  return &channel()->recorded_launches[(hash_of(key) >> 16) % CHANNEL_LAUNCH_MARKS];
}

#define SET_INDEX(field, name)                                                                               \
  (field).x = SPECIAL(name##_x), (field).y = SPECIAL(name##_y), (field).z = SPECIAL(name##_z)

// The record is put together where the question is, over the rest of the inquiry.
typedef IN_INQUIRY FaultRecord *Draft;
_Static_assert(offsetof(FaultRecord, sequence) == INQUIRY_BYTES, "all but the sequence is drafted");

static void note_thread(Draft draft) {
  SET_INDEX(draft->thread, tid);
  SET_INDEX(draft->block, ctaid);
  SET_INDEX(draft->block_size, ntid);
  SET_INDEX(draft->grid_size, nctaid);
}

// A mark's place follows from where the thread runs, so resident threads do not evict each other's.
static bool is_first_in_thread(uint32_t hash) {
  enum { WARPS_PER_MULTIPROCESSOR = 64, WARP_SIZE = 32 };
  uint32_t seat = (SPECIAL(smid) * WARPS_PER_MULTIPROCESSOR + SPECIAL(warpid)) * WARP_SIZE + SPECIAL(laneid);
  uint32_t *mark = &channel()->counted_threads[(seat + hash) % CHANNEL_THREAD_MARKS];
  uint32_t own =
      ((hash + SPECIAL(ctaid_z)) * 0x85ebca6bU + SPECIAL(ctaid_y)) * 0x85ebca6bU + SPECIAL(ctaid_x);
  if (*mark == own) return false;
  *mark = own;
  return true;
}

// No fence comes before `sequence`: see refresh_reads. The end of the kernel orders these writes, and a host
// that looks earlier first lets them land.
static INLINED void write_record(FaultRecord *record, Draft draft, uint32_t sequence) {
  *(IN_INQUIRY uint64_t *)&draft->site = *(const uint64_t *)&IN_GLOBAL_MEMORY(draft->question.site)->identity;
  draft->grid = SPECIAL(gridid);
#pragma nounroll
  for (uint32_t i = 0; i < INQUIRY_BYTES / sizeof(Quad); ++i)
    ((volatile IN_GLOBAL_SPACE Quad *)record)[i] = ((IN_INQUIRY Quad *)draft)[i];
  ((volatile IN_GLOBAL_SPACE FaultRecord *)record)->sequence = sequence;
}

// Whether the log has room. It always has for the first fault of a kind at a site, up to a limit.
static bool has_room(Site *site, FaultKind kind) {
  volatile FaultLog *log = IN_GLOBAL_MEMORY(channel()->header.log);
  if (__atomic_fetch_or(&site->kinds_seen, 1U << kind, __ATOMIC_RELAXED) >> kind & 1) {
    uint32_t read = log->records_read;
    return ((volatile Channel *)channel())->records_used - read < LOG_FAULTS;
  }
  if (__atomic_fetch_add(&channel()->faults_seen, 1, __ATOMIC_RELAXED) < LOG_FAULTS) return true;
  log->overflowed = true;
  return false;
}

INLINED void record_fault(Inquiry inquiry, FaultKind kind, bool is_waived) {
  Draft draft = (Draft)inquiry;
  note_thread(draft);
  draft->outcome = kind | is_waived * OUTCOME_IS_WAIVED;
  if (is_first_in_thread(hash_of(key_of(inquiry, kind))))
    __atomic_fetch_add(&IN_GLOBAL_MEMORY(inquiry->question.site)->threads, 1, __ATOMIC_RELAXED);
  // Each launch gets a record, since another caller's fault can be another error.
  uint64_t key = key_of(inquiry, (uint8_t)draft->outcome);
  if (*launch_mark(key) == key || __atomic_exchange_n(launch_mark(key), key, __ATOMIC_RELAXED) == key ||
      !has_room(IN_GLOBAL_MEMORY(inquiry->question.site), (uint8_t)draft->outcome))
    return;
  uint32_t number = __atomic_fetch_add(&channel()->records_used, 1, __ATOMIC_RELAXED);
  write_record(&channel()->header.log->records[number % LOG_RECORDS], draft, number + 1);
}

INLINED void record_observation(Inquiry inquiry, Observation observation) {
  uint64_t key = key_of(inquiry, FAULT_KIND_COUNT + observation);
  if (!__gpubounds_channel || *launch_mark(key) == key) return;
  *launch_mark(key) = key;
  Draft draft = (Draft)inquiry;
  note_thread(draft);
  draft->outcome = observation;
  FaultLog *log = channel()->header.log;
  write_record(&log->observations[(hash_of(key) >> 16) % LOG_OBSERVATIONS], draft, 1);
  if (observation == OBSERVED_CROSSING) ((volatile IN_GLOBAL_SPACE FaultLog *)log)->has_crossings = true;
  ((volatile IN_GLOBAL_SPACE FaultLog *)log)->has_observations = true;
}

// A twin's fault, where the bounds in the question are the last word.
INLINED void __gpubounds_record(Inquiry inquiry) {
  record_fault(inquiry, fault_in(tagged_kind(inquiry->question.origin), is_aligned(inquiry)), false);
}

// The same for a function that records in many places, and would grow too much.
COLD void __gpubounds_record_apart(Inquiry inquiry) { __gpubounds_record(inquiry); }
