// Calls the runtime as checked code does.
#include "fake_driver.h"
#include "host/blocks/quarantine.h"
#include "host/calls/call.h"
#include "host/driver/lock.h"
#include "host/faults/leaks.h"
#include "report/errors.h"
#include "unit.h"

#include <pthread.h>

static int no_error(void) { return 0; }
static int invalid_value(int *device) { return (void)device, CUDA_ERROR_INVALID_VALUE; }
static const Cudart cudart = {.get_last_error = no_error, .get_device = invalid_value};

// The fakes take the four words that the runtime passes on to any allocator.
static int real_malloc(uint64_t *pointer, size_t size, uintptr_t third, uintptr_t fourth) {
  return (void)third, (void)fourth, cuMemAlloc((CUdeviceptr *)pointer, size);
}
static int real_free(uint64_t pointer, CUstream stream) { return (void)stream, cuMemFree(pointer); }

__attribute__((noinline, no_sanitize("function"))) static int call(ApiImport *import, uint64_t first,
                                                                   uint64_t second) {
  uint64_t arguments[4] = {first, second};
  int (*function)(uint64_t, uint64_t, uint64_t, uint64_t) = enter_from_checked_code(import, NULL, arguments);
  return leave_from_checked_code(function(first, second, 0, 0));
}

static uint64_t allocate(size_t size) {
  static ApiImport import = {"cudaMalloc", real_malloc, &cudart, NULL};
  uint64_t pointer = 0;
  return call(&import, (uintptr_t)&pointer, size) ? 0 : pointer;
}

static int release(uint64_t pointer) {
  static ApiImport import = {"cudaFree", real_free, &cudart, NULL};
  return call(&import, pointer, 0);
}

static void enter_primary_context(void) {
  CUcontext context = NULL;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
}

static void release_all(void) {
  lock_runtime();
  release_held_blocks();
  unlock_runtime();
}

static int set_up(void **state) {
  (void)state;
  blocks_observe((BlockObserver){.on_remove = quarantine_forget});
  enter_primary_context();
  release_all();
  forget_errors();
  return 0;
}

TEST(a_freed_address_is_held_back) {
  uint64_t first = allocate(1000);
  assert_true(object_is_padded(known_object_at(first)));
  assert_int_equal(release(first), 0);
  uint64_t second = allocate(1000);
  assert_int_not_equal(first, second);
  assert_int_equal(known_object_at(first).kind, OBJECT_FREED_BLOCK);
  assert_int_equal(release(second), 0);
  assert_int_equal(error_count(), 0);
}

TEST(an_address_comes_back_only_after_many_frees) {
  enum { ROUNDS = 3000, LEAST_DISTANCE = 1024 };
  static uint64_t given[ROUNDS];
  int repeats = 0;
  for (int round = 0; round < ROUNDS; ++round) {
    given[round] = allocate(1 + round * 7919 % 300);
    for (int earlier = round - 1; earlier >= 0; --earlier) {
      if (given[earlier] != given[round]) continue;
      assert_true(round - earlier > LEAST_DISTANCE);
      ++repeats;
      break;
    }
    assert_int_equal(release(given[round]), 0);
  }
  assert_true(repeats > ROUNDS / 2);
}

TEST(bad_frees_fail_and_are_reported) {
  uint64_t pointer = allocate(1000);
  assert_int_equal(release(pointer + 16), CUDA_ERROR_INVALID_VALUE);
  assert_int_equal(error_count(), 1);
  assert_int_equal(release(pointer), 0);
  assert_int_equal(release(pointer), CUDA_ERROR_INVALID_VALUE);
  assert_int_equal(error_count(), 2);
}

TEST(padding_and_held_blocks_give_way) {
  assert_int_equal(release(allocate(FAKE_MEMORY_SIZE / 2)), 0);
  uint64_t everything = allocate(FAKE_MEMORY_SIZE);
  assert_int_not_equal(everything, 0);
  assert_int_equal(release(everything), 0);
  assert_int_equal(error_count(), 0);
}

TEST(a_live_block_is_a_leak) {
  uint64_t pointer = allocate(24);
  report_leaks(NULL);
  assert_int_equal(error_count(), 1);
  assert_int_equal(release(pointer), 0);
}

static void *churn(void *failures) {
  uint64_t live[8] = {0};
  enter_primary_context();
  for (unsigned round = 0; round < 1000 + 8; ++round) {
    *(int *)failures += live[round % 8] && release(live[round % 8]);
    live[round % 8] = round < 1000 ? allocate(1 + round * 7919 % 20000) : 0;
  }
  return NULL;
}

TEST(many_threads_allocate_and_free) {
  enum { THREADS = 16 };
  pthread_t threads[THREADS];
  int failures[THREADS] = {0};
  for (int i = 0; i < THREADS; ++i) pthread_create(&threads[i], NULL, churn, &failures[i]);
  for (int i = 0; i < THREADS; ++i) {
    pthread_join(threads[i], NULL);
    assert_int_equal(failures[i], 0);
  }
  assert_true(held_bytes() <= FAKE_MEMORY_SIZE / 100);
  report_leaks(NULL);
  release_all();
  assert_int_equal(error_count(), 0);
  assert_int_equal(fake_bytes_in_use(0), 0);
}

int run_allocation_tests(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup(a_freed_address_is_held_back, set_up),
      cmocka_unit_test_setup(an_address_comes_back_only_after_many_frees, set_up),
      cmocka_unit_test_setup(bad_frees_fail_and_are_reported, set_up),
      cmocka_unit_test_setup(padding_and_held_blocks_give_way, set_up),
      cmocka_unit_test_setup(a_live_block_is_a_leak, set_up),
      cmocka_unit_test_setup(many_threads_allocate_and_free, set_up)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
