#include "common/array.h"
#include "host/blocks/provenance.h"
#include "host/blocks/table_image.h"
#include "host/ordering/clock.h"
#include "unit.h"

#include <string.h>

// The blocks straddle the border of two regions.
static const uint64_t START = (UINT64_C(0x7f00) << 32) - (2 << 20);
enum { SPAN = 4 << 20 };

static TableImage image;
static char *device; // Gets only the bytes that the updates name.

static void on_change(AddressRange addresses) { table_image_invalidate(&image, addresses); }

static void publish(void) {
  TableUpdate update = table_image_update(&image);
  if (update.is_rebuilt) {
    free(device);
    device = calloc(image.capacity, 1);
  }
  memcpy(device + update.appended.start, image.bytes + update.appended.start, update.appended.size);
  FOR_EACH(link, update.links) memcpy(device + link->start, image.bytes + link->start, link->size);
  arrfree(update.links);
}

static void change_at(uint64_t address) {
  Block *block = block_at(address);
  uint64_t size = any_between(0, 20) ? any_between(1, 3000) : any_between(1, 1 << 20);
  Block added = {.object = block_object(address, size, 256 * any_between(0, 1))};
  int choice = block ? any_between(0, 4) : 0;
  if (choice == 4) {
    note_derivation(block->object.base, address + any_between(-1, 1), false);
    note_derivation(block->object.base, START + any_between(0, SPAN / 256) * 256 - any_between(0, 1), false);
  } else if (choice == 1) {
    blocks_remove(slice_or_block_at(address));
  } else if (choice == 2) {
    block = slice_or_block_at(address);
    block->object.kind = OBJECT_FREED_BLOCK;
    blocks_changed(block);
  } else if (choice == 3 && object_is_live(block->object) && object_holds(block->object, address, size)) {
    added.source = SOURCE_SLICE;
    added.object.limit = address + size;
    blocks_add(added);
  } else {
    blocks_add(added);
  }
}

static void expect_agreement_at(uint64_t address) {
  const Table *table = (const Table *)device;
  const Object *found = table_seek(table, address);
  Object expected = known_object_at(address);
  const Block *note = note_on(address);
  assert_int_equal(found && found->kind >= OBJECT_HINT && found->base == address, note != NULL);
  if (note) assert_true(found->kind == note->object.kind && found->size == note->object.size);
  if (found && found->kind >= OBJECT_HINT) ++found;
  assert_int_equal(found && found->base <= address, object_is_known(expected));
  if (object_is_known(expected))
    assert_true(found->base == expected.base && found->size == expected.size && found->kind == expected.kind);
  TableShortcut shortcut = table->shortcuts[table_shortcut(address)];
  if (address - shortcut.base < shortcut.size)
    assert_true(object_is_live(expected) && shortcut.base == expected.base && shortcut.size == expected.size);
}

TEST(the_device_sees_what_the_host_knows) {
  uint64_t changed[40];
  srandom(4);
  blocks_observe((BlockObserver){.on_change = on_change});
  for (int round = 0; round < 400; ++round) {
    for (int i = 0; i < 40; ++i) change_at(changed[i] = START + any_between(0, SPAN / 256) * 256);
    publish();
    for (int i = 0; i < 200; ++i)
      expect_agreement_at(i % 2 ? START + any_between(-1000, SPAN) : changed[i % 40] + any_between(-1, 1));
  }
  for (Block *block = NULL; (block = first_block_from(0));) blocks_remove(block);
  assert_int_equal(block_count(), 0);
  blocks_observe((BlockObserver){0});
  table_image_free(&image);
  free(device);
}

TEST(roots_reach_only_their_own_objects) {
  const Object padded = block_object(0x1000, 0x100, 0x100);
  const Object bare = block_object(0x1200, 0x400, 0);
  const Object next = block_object(0x1600, 0x100, 0);
  assert_false(root_may_reach(0x1000, padded, bare));
  assert_false(root_may_reach(0x1100, padded, bare)); // An end pointer.
  assert_true(root_may_reach(0x11fc, padded, bare));  // One-based.
  assert_false(root_may_reach(0x1200, bare, padded));
  assert_false(root_may_reach(0x1300, bare, next));
  assert_true(root_may_reach(0x15fc, bare, next));
  assert_true(root_may_reach(0x1600, next, bare));
}

TEST(a_pointer_that_leaves_its_block_keeps_it) {
  const uint64_t first = blocks_add((Block){.object = block_object(START, 1024, 256)})->object.base;
  const uint64_t second = blocks_add((Block){.object = block_object(START + 2048, 1024, 256)})->object.base;
  assert_int_equal(origin_of(first + 64).kind, ORIGIN_UNKNOWN);
  note_derivation(first, first + 64, false);
  assert_int_equal(origin_of(first + 64).kind, ORIGIN_IN_PLACE);
  note_derivation(first + 64, second + 8, false);
  assert_true(origin_of(second + 8).kind == ORIGIN_ANCHORED &&
              block_at(origin_of(second + 8).home) == block_at(first));
  note_derivation(second + 8, first + 32, false); // And back.
  assert_int_equal(origin_of(first + 32).kind, ORIGIN_IN_PLACE);
  // With a second reason to hold the value, neither block is certain.
  note_derivation(second, second + 8, false);
  assert_int_equal(origin_of(second + 8).kind, ORIGIN_DOUBTED);
  note_derivation(first, second, false);
  assert_int_equal(origin_of(second).kind, ORIGIN_DOUBTED);
  // A base of unknown origin may have come from anywhere.
  note_derivation(first + 128, second + 16, false);
  assert_int_equal(origin_of(second + 16).kind, ORIGIN_UNKNOWN);
  blocks_remove(block_at(first));
  blocks_remove(block_at(second));
  assert_int_equal(block_count(), 0);
}

TEST(clocks_join_and_forget) {
  Clock first = NULL;
  Clock second = NULL;
  Clock finished = NULL;
  clock_include(&first, (Tick){1, 5});
  clock_include(&second, (Tick){2, 7});
  clock_include(&finished, (Tick){2, 7});
  clock_join(&second, first, NULL);
  assert_true(clock_covers(second, (Tick){1, 5}) && clock_covers(second, (Tick){2, 6}));
  assert_false(clock_covers(second, (Tick){1, 6}) || clock_covers(first, (Tick){2, 1}));
  clock_join(&second, NULL, finished);
  assert_int_equal(arrlen(second), 1);
  arrfree(first);
  arrfree(second);
  arrfree(finished);
}

int run_table_tests(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_device_sees_what_the_host_knows),
                                     cmocka_unit_test(roots_reach_only_their_own_objects),
                                     cmocka_unit_test(a_pointer_that_leaves_its_block_keeps_it),
                                     cmocka_unit_test(clocks_join_and_forget)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
