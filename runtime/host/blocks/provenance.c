#include "provenance.h"

#include "common/abi.h"
#include "common/array.h"

#include <string.h>
#include <sys/param.h>

enum { DERIVED_SLOT_BITS = 16, NOTE_LIMIT = 1024, SCAN_LIMIT = 1 << 20 };

// Stands for a pointer that stays in its block, but whose base may itself have come from another.
static const uint64_t UNTRUSTED = 1;

// Pointers that were derived within their blocks. A match is evidence; an empty slot is evidence against.
static uint64_t derived[1 << DERIVED_SLOT_BITS];

// The oldest note makes way for a new one.
static uint64_t noted[NOTE_LIMIT];
static size_t note_count;
// All pointers that have been anchored past their blocks lie between these.
static uint64_t lowest_overshoot = UINT64_MAX, highest_overshoot;

typedef struct {
  uint64_t base, size, serial;
} Home;

static _Thread_local Home last_home;
static _Thread_local uint64_t last_version;
static _Thread_local bool last_has_slices;

static Home home_of(const Block *block) {
  return (Home){block->object.base, block->object.size, block->serial};
}
static bool holds(Home home, uint64_t pointer) { return pointer - home.base <= home.size; }

static uint64_t *slot_of(Home home, uint64_t pointer) {
  return &derived[(pointer + (home.serial << 48)) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - DERIVED_SLOT_BITS)];
}

static uint64_t slot_value(Home home, uint64_t pointer) {
  return __atomic_load_n(slot_of(home, pointer), __ATOMIC_RELAXED);
}

static bool is_trusted(Home home, uint64_t pointer) {
  return pointer == home.base || slot_value(home, pointer) == pointer;
}

static void remember(Home home, uint64_t pointer, bool is_evidence) {
  uint64_t old = slot_value(home, pointer);
  if (is_evidence ? old != pointer : !old)
    __atomic_store_n(slot_of(home, pointer), is_evidence ? pointer : UNTRUSTED, __ATOMIC_RELAXED);
}

bool may_have_note(uint64_t pointer) {
  return __atomic_load_n(&gpu_pages()[gpu_page_of(pointer)], __ATOMIC_RELAXED) & PAGE_HAS_NOTES;
}

bool note_usual_derivation(uint64_t base, uint64_t pointer) {
  Home home = last_home;
  if (last_version != blocks_version() || base - home.base >= (last_has_slices ? 1 : home.size) ||
      !holds(home, pointer) || may_have_note(base) || may_have_note(pointer))
    return false;
  remember(home, pointer, is_trusted(home, base));
  return true;
}

static void add_note(uint64_t pointer, uint64_t home, ObjectKind kind) {
  Block *old = note_on(pointer);
  Block *named = slice_or_block_at(home);
  if (!named || pointer >> TABLE_ADDRESS_BITS || pointer < NULL_PAGE_SIZE) return;
  if (old && slice_or_block_at(old->object.size) != named) kind = OBJECT_HINT;
  if (old && (old->object.kind == OBJECT_HINT || kind == OBJECT_ANCHOR || kind == old->object.kind)) return;
  if (kind == OBJECT_ANCHOR && pointer > home) {
    lowest_overshoot = MIN(lowest_overshoot, pointer);
    highest_overshoot = MAX(highest_overshoot, pointer);
  }
  uint64_t *turn = &noted[note_count++ % NOTE_LIMIT];
  if (*turn && note_on(*turn)) blocks_remove(note_on(*turn));
  *turn = pointer;
  if (arrlen(named->notes) == 2 * NOTE_LIMIT) arrdeln(named->notes, 0, NOTE_LIMIT); // Those have made way.
  arrput(named->notes, pointer);
  blocks_add((Block){.object = {.base = pointer, .size = home, .limit = pointer + 1, .kind = kind},
                     .source = SOURCE_NOTE});
}

// The pointer has come from the block at `home`, so a note that names another is not the whole truth.
static void reconcile_note(uint64_t pointer, uint64_t home) {
  if (note_on(pointer)) add_note(pointer, home, OBJECT_ANCHOR);
}

static bool has_other_meaning(uint64_t pointer) {
  const Block *block = slice_or_block_at(pointer);
  if (!block || block->source == SOURCE_WILD) return false;
  const Block *whole = block_at(pointer);
  return pointer == block->object.base || slot_value(home_of(block), pointer) ||
         slot_value(home_of(whole), pointer);
}

static void note_departure(const Block *home, uint64_t base, uint64_t pointer, bool may_be_distance) {
  const Block *there = slice_or_block_at(pointer);
  if (there && there->source == SOURCE_SLICE && pointer == there->object.base &&
      block_at(pointer) == block_at(base))
    return; // An allocator's own arithmetic.
  // Without padding, a block's start is also the end of the one before it.
  bool may_be_end = base == home->object.base && there && there->object.base + there->object.size == base;
  add_note(pointer, base == home->object.base + home->object.size ? base - 1 : base,
           may_be_end || may_be_distance || has_other_meaning(pointer) ? OBJECT_HINT : OBJECT_ANCHOR);
}

void note_derivation(uint64_t base, uint64_t pointer, bool may_be_distance) {
  Origin origin = origin_of(base);
  const Block *whole = block_at(origin.home);
  if (!whole || whole->source == SOURCE_WILD || whole->is_hidden || pointer == base) return;
  // A pool's own start leads to all of its slices.
  const Block *home = origin.home == whole->object.base ? whole : slice_or_block_at(origin.home);
  bool is_certain = origin.kind == ORIGIN_IN_PLACE || origin.kind == ORIGIN_ANCHORED;
  if (holds(home_of(home), pointer)) {
    remember(home_of(home), pointer, is_certain);
    reconcile_note(pointer, pointer - home->object.base < home->object.size ? pointer : origin.home);
    last_home = home_of(home);
    last_version = blocks_version();
    last_has_slices = has_slices_after(home->object.base, home->object);
  } else if (is_certain || has_other_meaning(pointer)) {
    note_departure(home, origin.home, pointer, may_be_distance || !is_certain);
  }
}

Origin origin_of(uint64_t pointer) {
  const Block *note = may_have_note(pointer) ? note_on(pointer) : NULL;
  const Block *block = slice_or_block_at(pointer);
  if (note && note->object.kind >= OBJECT_ANCHOR) return (Origin){ORIGIN_ANCHORED, note->object.size};
  if (note) return (Origin){ORIGIN_DOUBTED, pointer};
  bool is_in_place =
      block && (is_trusted(home_of(block), pointer) || is_trusted(home_of(block_at(pointer)), pointer));
  return (Origin){is_in_place ? ORIGIN_IN_PLACE : ORIGIN_UNKNOWN, pointer};
}

bool any_overshoot(void) {
  return highest_overshoot && has_notes_between(lowest_overshoot, highest_overshoot + 1);
}

// A pointer before its block is the habit of correct programs, whose kernels may compute the same value.
void note_stored(const void *bytes, size_t size) {
  for (size_t at = 0; at + sizeof(uint64_t) <= MIN(size, SCAN_LIMIT); at += sizeof(uint64_t)) {
    uint64_t word = 0;
    memcpy(&word, (const char *)bytes + at, sizeof word);
    const Block *note = word >= lowest_overshoot && word <= highest_overshoot ? note_on(word) : NULL;
    if (note && note->object.kind == OBJECT_ANCHOR && word > note->object.size)
      add_note(word, note->object.size, OBJECT_STORED_ANCHOR);
  }
}

void trust_in_place(uint64_t pointer) {
  const Block *block = slice_or_block_at(pointer);
  if (block) remember(home_of(block), pointer, true);
}

// The device needs no note on a block's start, and knows that the last bytes of a block without padding may
// be the next one's `p - 1`.
void anchor_in_place(uint64_t pointer) {
  Object object = known_object_at(pointer);
  if (object_owns(object, pointer) && pointer != object.base &&
      (object_is_padded(object) || object.limit - pointer > DISPLACEMENT_LIMIT))
    add_note(pointer, pointer, OBJECT_STORED_ANCHOR);
}

void note_crossing(uint64_t pointer, uint64_t home) { add_note(pointer, home, OBJECT_HINT); }
