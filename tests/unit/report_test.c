#include "common/array.h"
#include "report/options.h"
#include "report/record.h"
#include "report/symbols.h"
#include "report/text.h"
#include "unit.h"

#include <string.h>

static char text[4096];

static const char *rendered(Error error) {
  FILE *out = fmemopen(text, sizeof text, "w");
  arrput(error.frames,
         ((Frame){.function = "_Z9atomicAddPff", .file = "/cuda/atomics.h", .line = 3, .is_library = true}));
  arrput(error.frames, ((Frame){.function = "_Z5scalePfi", .file = "app.cu", .line = 12, .column = 9}));
  Json *record = record_of(&error);
  render_record((TextStyle){.out = out}, record);
  json_object_put(record);
  fclose(out);
  arrfree(error.frames);
  return text;
}

static Error overrun_at(int64_t offset) {
  return (Error){.kind = FAULT_OUT_OF_BOUNDS,
                 .is_on_device = true,
                 .address = 0x7f3a5c000000 + offset,
                 .size = 4,
                 .count = 24,
                 .flags = SITE_WRITES,
                 .thread = {232, 0, 0},
                 .block = {3, 0, 0},
                 .object = {.base = 0x7f3a5c000000, .size = 4000}};
}

TEST(an_overrun_reads_like_compute_sanitizers) {
  assert_string_equal(rendered(overrun_at(4000)),
                      "========= Invalid __global__ write of size 4 bytes [out-of-bounds]\n"
                      "=========     at scale(float*, int) in app.cu:12:9\n"
                      "=========     by thread (232,0,0) in block (3,0,0), and 23 more threads\n"
                      "=========     Address 0x7f3a5c000fa0 is 0 bytes after a 4000-byte block\n"
                      "=========     [========================]X  element 1000 of 1000\n=========\n");
}

TEST(positions_before_and_across_the_end) {
  assert_non_null(strstr(rendered(overrun_at(-4)), "is 4 bytes before a 4000-byte block\n"));
  assert_non_null(strstr(rendered(overrun_at(3997)),
                         "is 3997 bytes inside a 4000-byte block, and the access ends 1 byte after it\n"));
}

TEST(long_names_lose_their_template_arguments) {
  char *name = short_name("_ZNSt6vectorISt4pairIS_IiSaIiEES_IfSaIfEEESaIS5_EE9push_backERKS5_");
  assert_string_equal(name, "std::vector<>::push_back(std::pair<> const&)");
  free(name);
}

TEST(bytes_that_are_no_text_are_left_out) {
  Json *name = json_text("caf\xe9 \xc3\xa9\xc3");
  assert_string_equal(json_object_get_string(name), "caf \xc3\xa9");
  json_object_put(name);
}

TEST(options_are_read_as_people_type_them) {
  assert_true(parse_options("ExitCode = 9, detect_leaks=False::json=a b\r\n", stderr));
  assert_true(options.exitcode == 9 && !options.detect_leaks);
  assert_string_equal(options.json[0], "a b");
  reset_options();
}

int run_report_tests(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(an_overrun_reads_like_compute_sanitizers),
                                     cmocka_unit_test(positions_before_and_across_the_end),
                                     cmocka_unit_test(long_names_lose_their_template_arguments),
                                     cmocka_unit_test(bytes_that_are_no_text_are_left_out),
                                     cmocka_unit_test(options_are_read_as_people_type_them)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
