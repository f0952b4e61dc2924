#include "record.h"

static uint32_t key_of(Inquiry inquiry) {
  return (uint32_t)(uint64_t)inquiry->question.site * 0x9e3779b1U + inquiry->kind;
}

// Threads that run together have nearby numbers, so they do not evict each other's marks.
static STEP bool is_first_in_thread(Inquiry inquiry) {
  inquiry->slot =
      (__nvvm_read_ptx_sreg_ctaid_z() * __nvvm_read_ptx_sreg_nctaid_y() + __nvvm_read_ptx_sreg_ctaid_y()) *
          __nvvm_read_ptx_sreg_nctaid_x() +
      __nvvm_read_ptx_sreg_ctaid_x();
  inquiry->slot = inquiry->slot * __nvvm_read_ptx_sreg_ntid_z() + __nvvm_read_ptx_sreg_tid_z();
  inquiry->slot = inquiry->slot * __nvvm_read_ptx_sreg_ntid_y() + __nvvm_read_ptx_sreg_tid_y();
  uint32_t thread =
      inquiry->slot * __nvvm_read_ptx_sreg_ntid_x() + __nvvm_read_ptx_sreg_tid_x() + key_of(inquiry);
  volatile uint32_t *mark = &channel()->counted_threads[thread % CHANNEL_THREAD_SLOTS];
  uint32_t mine = ((thread ^ key_of(inquiry) * 0x85ebca6bU) + (uint32_t)grid_identity() * 0xc2b2ae35U) | 1;
  if (*mark == mine) return false;
  *mark = mine;
  return true;
}

static bool is_fault(Inquiry inquiry) { return inquiry->kind < FAULT_KIND_COUNT; }

// Sets the slot of this kind at this site, and whether it is new. Returns false if there is no room for it.
static STEP bool claim_slot(Inquiry inquiry) {
  enum { KIND_BITS = 4 };
  inquiry->slot = key_of(inquiry) >> 16;
#pragma clang loop unroll(disable)
  for (uint32_t probes = 0; probes < CHANNEL_FAULT_SLOTS; ++probes) {
    inquiry->slot = (inquiry->slot + 1) % CHANNEL_FAULT_SLOTS;
    uint64_t key =
        ((uint64_t)inquiry->question.site ^ (uint64_t)channel()->header.unloads << TABLE_ADDRESS_BITS)
            << KIND_BITS |
        inquiry->kind;
    volatile FaultSlot *slot = &channel()->faults[inquiry->slot];
    uint64_t found = slot->key;
    if (!found && !is_fault(inquiry) && channel()->observations_seen >= LOG_OBSERVATIONS) return false;
    inquiry->is_first = !found && __atomic_compare_exchange_n(&slot->key, &found, key, false,
                                                              __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    if (inquiry->is_first || found == key) return true;
  }
  return false;
}

// Each launch gets a record, since another caller's fault can be another error.
static STEP bool is_first_in_grid(Inquiry inquiry) {
  uint32_t mine = (uint32_t)grid_identity() * CHANNEL_FAULT_SLOTS + inquiry->slot;
  volatile uint32_t *mark = &channel()->recorded_grids[(mine * 0x9e3779b1U >> 16) % CHANNEL_GRID_SLOTS];
  return (*mark != mine && __atomic_exchange_n(mark, mine, __ATOMIC_RELAXED) != mine) || inquiry->is_first;
}

// Makes the target link lead to `words` new words of the log's text.
static volatile uint32_t *reserve_text(Inquiry inquiry, uint32_t words) {
  uint32_t start = __atomic_fetch_add(&channel()->text_used, 4 * words, __ATOMIC_RELAXED);
  if (start > LOG_TEXT_BYTES - 4 * words) return 0;
  char *text = channel()->header.log->text + start;
  *(volatile Link *)inquiry->target_link = (Link)((uint64_t)text - inquiry->target_link);
  return (volatile uint32_t *)IN_GLOBAL_MEMORY(text);
}

// The compiler pads strings to whole words with zeros. A link that is not copied stays null.
static STEP void copy_string(Inquiry inquiry) {
  const volatile uint32_t *text = follow(IN_GLOBAL_MEMORY((const Link *)inquiry->source_link));
  if (!text) return;
  uint32_t words = 1;
#pragma clang loop unroll(disable)
  while (text[words - 1] >> 24) ++words;
  volatile uint32_t *copy = reserve_text(inquiry, words);
#pragma clang loop unroll(disable)
  while (copy && words--) copy[words] = text[words];
}

static STEP bool copy_frame(Inquiry inquiry) {
  inquiry->frame = (uint64_t)follow(IN_GLOBAL_MEMORY((const Link *)inquiry->source_link));
  inquiry->frame_copy = inquiry->frame ? (uint64_t)reserve_text(inquiry, sizeof(SourceFrame) / 4) : 0;
  if (!inquiry->frame_copy) return false;
  ((volatile SourceFrame *)inquiry->frame_copy)->line = ((const SourceFrame *)inquiry->frame)->line;
  ((volatile SourceFrame *)inquiry->frame_copy)->column = ((const SourceFrame *)inquiry->frame)->column;
  ((volatile SourceFrame *)inquiry->frame_copy)->is_library =
      ((const SourceFrame *)inquiry->frame)->is_library;
  return true;
}

static void select_site_link(Inquiry inquiry, size_t field) {
  inquiry->source_link = (uint64_t)inquiry->question.site + field;
  inquiry->target_link = (uint64_t)&inquiry->record->site + field;
}

static void select_frame_link(Inquiry inquiry, size_t field) {
  inquiry->source_link = inquiry->frame + field;
  inquiry->target_link = inquiry->frame_copy + field;
}

static void copy_text(Inquiry inquiry) {
  select_site_link(inquiry, offsetof(Site, variable));
  copy_string(inquiry);
#pragma clang loop unroll(disable)
  for (select_site_link(inquiry, offsetof(Site, frame)); copy_frame(inquiry);
       select_frame_link(inquiry, offsetof(SourceFrame, caller))) {
    select_frame_link(inquiry, offsetof(SourceFrame, function));
    copy_string(inquiry);
    select_frame_link(inquiry, offsetof(SourceFrame, file));
    copy_string(inquiry);
  }
}

#define WRITE_INDEX(to, name)                                                                                \
  ((to).x = __nvvm_read_ptx_sreg_##name##_x(), (to).y = __nvvm_read_ptx_sreg_##name##_y(),                   \
   (to).z = __nvvm_read_ptx_sreg_##name##_z())

static volatile FaultLog *fault_log(void) { return channel()->header.log; }

// Returns how many unread records may lie before this one.
static STEP uint32_t room_for(Inquiry inquiry) {
  if (!inquiry->is_first) return LOG_RECORDS - LOG_FAULTS;
  if (!is_fault(inquiry)) {
    __atomic_fetch_add(&channel()->observations_seen, 1, __ATOMIC_RELAXED);
    return channel()->text_used < LOG_TEXT_BYTES / 2 ? LOG_RECORDS - LOG_FAULTS : 0;
  }
  if (__atomic_fetch_add(&channel()->faults_seen, 1, __ATOMIC_RELAXED) < LOG_FAULTS) return LOG_RECORDS;
  fault_log()->overflowed = true;
  return 0;
}

// Leaves the record's number in `slot`, which is free once the record has the slot itself.
static STEP bool take_place(Inquiry inquiry, uint32_t room) {
  uint32_t read = fault_log()->records_read;
  uint32_t number = channel()->records_used;
#pragma clang loop unroll(disable)
  do
    if (number - read >= room) return false;
  while (!__atomic_compare_exchange_n(&channel()->records_used, &number, number + 1, false, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED));
  inquiry->record = &channel()->header.log->records[number % LOG_RECORDS];
  ((volatile FaultRecord *)inquiry->record)->slot = inquiry->slot;
  inquiry->slot = number;
  return true;
}

static STEP void start_record(Inquiry inquiry) {
  volatile FaultRecord *record = inquiry->record;
  COPY_OBJECT(record->object, inquiry->object);
  record->site.frame = record->site.variable = 0;
  record->site.position = inquiry->question.site->position;
  record->site.alignment = inquiry->question.site->alignment;
  record->site.flags = inquiry->question.site->flags;
  record->address = inquiry->address;
  record->width = inquiry->question.width;
  record->origin = inquiry->question.origin;
  record->kind = inquiry->kind;
  record->is_first = inquiry->is_first;
  record->is_waived = inquiry->is_waived;
  record->grid = grid_identity();
}

static STEP void finish_record(Inquiry inquiry) {
  WRITE_INDEX(((volatile FaultRecord *)inquiry->record)->thread, tid);
  WRITE_INDEX(((volatile FaultRecord *)inquiry->record)->block, ctaid);
  WRITE_INDEX(((volatile FaultRecord *)inquiry->record)->block_size, ntid);
  WRITE_INDEX(((volatile FaultRecord *)inquiry->record)->grid_size, nctaid);
  // Records without their text would all look like one.
  if (channel()->text_used > LOG_TEXT_BYTES) fault_log()->overflowed = true;
  // No fence: one anywhere in a kernel makes ptxas turn all its `red` into the slower `atom`. The end of the
  // kernel orders these writes, and a host that looks earlier first lets them land.
  ((volatile FaultRecord *)inquiry->record)->sequence = inquiry->slot + 1;
}

void record_fault(Inquiry inquiry, bool is_dropped) {
  // Only a launch that the runtime never saw has no channel. Failing it is better than hiding the fault.
  if (!__gpubounds_channel && is_dropped) __builtin_trap();
  if (!__gpubounds_channel || (is_fault(inquiry) && !is_first_in_thread(inquiry))) return;
  if (is_dropped) channel()->faulted_grid = grid_identity();
  if (inquiry->kind == OBSERVED_CROSSING && !channel()->has_crossings)
    channel()->has_crossings = fault_log()->has_crossings = true;
  if (!claim_slot(inquiry)) return;
  if (is_fault(inquiry)) __atomic_fetch_add(&channel()->faults[inquiry->slot].threads, 1, __ATOMIC_RELAXED);
  if (!is_first_in_grid(inquiry) || !take_place(inquiry, room_for(inquiry))) return;
  start_record(inquiry);
  if (inquiry->is_first) copy_text(inquiry);
  finish_record(inquiry);
}
