#include "unit.h"

int main(void) {
  return run_range_tests() + run_table_tests() + run_report_tests() + run_suppression_tests() +
         run_allocation_tests();
}
