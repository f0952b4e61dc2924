#include "record.h"

static uint64_t flat_index(Index3 index, Index3 size) {
  return ((uint64_t)index.z * size.y + index.y) * size.x + index.x;
}

static uint32_t scramble(uint64_t value) { return (value * UINT64_C(0x9e3779b97f4a7c15)) >> 32; }

// Threads that run together have nearby numbers, so they do not evict each other's marks.
static bool is_first_in_thread(Channel *channel, uint64_t key) {
  Index3 size = SPECIAL_INDEX(ntid);
  uint64_t block = flat_index(SPECIAL_INDEX(ctaid), SPECIAL_INDEX(nctaid));
  uint64_t thread = block * size.x * size.y * size.z + flat_index(SPECIAL_INDEX(tid), size);
  volatile uint32_t *mark = &channel->counted_threads[(thread + scramble(key)) % CHANNEL_THREAD_SLOTS];
  uint32_t mine = scramble(key + (grid_identity() << 40) + (thread << 8)) | 1;
  if (*mark == mine) return false;
  *mark = mine;
  return true;
}

static void *reserve_text(Channel *channel, uint32_t bytes) {
  bytes = (bytes + 3) & ~3U;
  uint32_t start = __atomic_fetch_add(&channel->text_used, bytes, __ATOMIC_RELAXED);
  return start <= LOG_TEXT_BYTES && bytes <= LOG_TEXT_BYTES - start ? channel->header.log->text + start : 0;
}

static void set_link(Link *link, const void *target) { *link = (Link)((const char *)target - (char *)link); }

// The compiler pads strings to whole words with zeros, so that they cross the bus a word at a time.
static __attribute__((noinline)) bool copy_string(Channel *channel, Link *link, const uint32_t *text) {
  if (!text) return true;
  uint32_t words = 1;
  while (text[words - 1] >> 24) ++words;
  uint32_t *copy = reserve_text(channel, words * 4);
  if (!copy) return false;
#pragma clang loop unroll(disable)
  for (uint32_t i = 0; i < words; ++i) copy[i] = text[i];
  set_link(link, copy);
  return true;
}

static bool copy_site(Channel *channel, Site *copy, const Site *site) {
  *copy = (Site){.alignment = site->alignment, .flags = site->flags};
  Link *link = &copy->frame;
  for (const SourceFrame *frame = follow(&site->frame); frame; frame = follow(&frame->caller)) {
    SourceFrame *next = reserve_text(channel, sizeof *next);
    if (!next) return false;
    *next = (SourceFrame){.line = frame->line, .column = frame->column, .is_library = frame->is_library};
    if (!copy_string(channel, &next->function, follow(&frame->function))) return false;
    if (!copy_string(channel, &next->file, follow(&frame->file))) return false;
    set_link(link, next);
    link = &next->caller;
  }
  return copy_string(channel, &copy->variable, follow(&site->variable));
}

// Returns CHANNEL_FAULT_SLOTS if every slot holds another key.
static uint32_t find_slot(Channel *channel, uint64_t key, bool *is_new) {
  uint32_t slot = scramble(key);
  for (uint32_t probes = 0; probes < CHANNEL_FAULT_SLOTS; ++probes) {
    slot = (slot + 1) % CHANNEL_FAULT_SLOTS;
    uint64_t *owner = &channel->faults[slot].key;
    uint64_t found = *(volatile uint64_t *)owner;
    *is_new = !found && __atomic_compare_exchange_n(owner, &found, key, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    if (*is_new || found == key) return slot;
  }
  return CHANNEL_FAULT_SLOTS;
}

// Counts this thread, and returns a record to fill if the fault is a new one.
static __attribute__((noinline)) FaultRecord *claim_record(const Site *site, FaultKind kind) {
  Channel *channel = __gpubounds_channel;
  // Only a launch that the runtime never saw has no channel. Failing it is better than hiding the fault.
  if (!channel) __builtin_trap();
  uint64_t key = (uint64_t)site << 4 | kind;
  if (!is_first_in_thread(channel, key)) return 0;
  *(volatile uint64_t *)&channel->faulted_grid = grid_identity();

  bool is_new = false;
  uint32_t slot = find_slot(channel, key, &is_new);
  if (slot == CHANNEL_FAULT_SLOTS) return 0; // The log overflowed long before this.
  __atomic_fetch_add(&channel->faults[slot].threads, 1, __ATOMIC_RELAXED);
  if (!is_new) return 0;

  FaultLog *log = channel->header.log;
  uint32_t index = __atomic_fetch_add(&channel->records_used, 1, __ATOMIC_RELAXED);
  if (index >= LOG_RECORDS || !copy_site(channel, &log->records[index].site, site)) {
    *(volatile uint32_t *)&log->overflowed = true;
    return 0;
  }
  log->records[index].slot = slot;
  log->records[index].kind = kind;
  return &log->records[index];
}

void record_fault(const Site *site, FaultKind kind, uint64_t address, uint64_t width, uint64_t origin,
                  Object object) {
  FaultRecord *record = claim_record(site, kind);
  if (!record) return;
  record->object = object;
  record->address = address;
  record->width = width;
  record->origin = origin;
  record->thread = SPECIAL_INDEX(tid);
  record->block = SPECIAL_INDEX(ctaid);
  record->block_size = SPECIAL_INDEX(ntid);
  record->grid_size = SPECIAL_INDEX(nctaid);
  __nvvm_membar_sys();
  *(volatile uint32_t *)&record->is_complete = true;
}
