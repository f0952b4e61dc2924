// cmocka, with the headers that it needs before it.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

// Each file runs its own tests, and returns how many failed.
int run_range_tests(void);
int run_table_tests(void);
int run_report_tests(void);
int run_suppression_tests(void);
int run_allocation_tests(void);

static inline int64_t any_between(int64_t low, int64_t high) { return low + random() % (high - low + 1); }
