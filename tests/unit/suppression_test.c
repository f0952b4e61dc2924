#include "common/array.h"
#include "report/suppressions.h"
#include "unit.h"

#include <string.h>

static char complaint[512];

static bool parses(const char *text, size_t length, Suppression **all) {
  FILE *file = fmemopen((void *)text, length, "r");
  FILE *messages = fmemopen(complaint, sizeof complaint, "w");
  bool is_valid = parse_suppressions(file, "rules", all, messages);
  fclose(messages);
  fclose(file);
  return is_valid;
}

static bool suppresses(const char *rules, const char *record_text) {
  Suppression *all = NULL;
  Json *record = json_tokener_parse(record_text);
  assert_true(parses(rules, strlen(rules), &all));
  bool is_found = find_suppression(all, record);
  json_object_put(record);
  free_suppressions(all);
  return is_found;
}

static const char leak[] =
    "{'kind': 'leak', 'function': 'cudaMalloc', 'stack': [{'symbol': 'main', 'module': '/bin/app'}]}";
static const char overrun[] =
    "{'kind': 'out-of-bounds', 'size': 4, 'stack': [{'symbol': '_Z1kPi', 'file': 'a/k.cu', 'line': 7}],"
    " 'launch_stack': [{'symbol': 'main'}]}";

TEST(a_leak_starts_with_its_allocator) {
  assert_true(
      suppresses("{\nx\nMemcheck:Leak\nmatch-leak-kinds: possible,definite\nfun:*alloc\nobj:*/app\n}", leak));
  assert_false(suppresses("{\nx\nMemcheck:Leak\nfun:main\n}", leak));
  assert_false(suppresses("{\nx\nMemcheck:Leak\nmatch-leak-kinds: reachable\nfun:*\n}", leak));
  assert_false(suppresses(
      "{\nin the driver\nMemcheck:Leak\nfun:*alloc\n...\nobj:*libcuda.so.*\n...\nfun:cudaMalloc*\n}", leak));
}

TEST(device_frames_come_before_the_launch) {
  assert_true(suppresses("{\nx\nMemcheck:Addr4\nsrc:k.cu:7\nfun:main\n}", overrun));
  assert_true(suppresses(
      "\xef\xbb\xbfTitle\r\n\r\n {\r\n x\r\n# note\r\nGPUBOUNDS:Out-Of-Bounds\r\n...\r\nFUN:main \r\n}\r\n",
      overrun));
  assert_false(suppresses("{\nx\nMemcheck:Addr4\nsrc:k.cu:8\n}", overrun));
  assert_false(
      suppresses("{\nx\nMemcheck:Free\nfun:*\n}\n{\ny\nMemcheck:Param\nwrite(buf)\nfun:*\n}", overrun));
}

TEST(mistakes_are_named_by_line) {
  static const char *const cases[][2] = {
      {"{\nx\nMemcheck:Leak\n...\n}", "rules:5: an entry needs a frame"},
      {"{\nx\ngpubounds:laek\nfun:*\n}", "rules:3: gpubounds has no such kind"},
      {"{\nx\nMemcheck:Leak\nfun:*\n", "rules:4: the file ends inside"},
      {"x\nMemcheck:Leak\nfun:*\n}\n", "rules:4: '}' closes no entry"},
      {"{\nx\nMemcheck:Leak\nfun:*\n}\nstray\n", "rules:6: expected '{'"},
      {"<?xml?>\n", "rules:1: the file has no entry"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i) {
    Suppression *all = NULL;
    assert_false(parses(cases[i][0], strlen(cases[i][0]), &all));
    assert_non_null(strstr(complaint, cases[i][1]));
    free_suppressions(all);
  }
}

// The sanitizers judge the memory; this judges that every refusal has its message.
TEST(mutated_files_load_or_are_explained) {
  static const char valid[] = "{\na\nMemcheck:Leak\nmatch-leak-kinds: "
                              "all\nfun:*a?\n...\nsrc:k.cu:7\n}\n{\nb\ngpubounds,DRD:*\nobj:*\n}\n";
  static const char likely[] = "{}:*.,#\n\r \0\xff";
  Json *record = json_tokener_parse(overrun);
  int loaded = 0;
  srandom(5);
  for (int round = 0; round < 5000; ++round) {
    char text[sizeof valid];
    memcpy(text, valid, sizeof valid);
    for (int edits = any_between(1, 3); edits--;) {
      size_t at = any_between(0, sizeof text - 9);
      if (any_between(0, 2))
        text[at] = likely[any_between(0, sizeof likely - 2)];
      else
        memmove(text + at, text + any_between(0, sizeof text - 9), any_between(1, 8));
    }
    Suppression *all = NULL;
    bool is_valid =
        parses(text, any_between(0, 9) ? sizeof text - 1 : (size_t)any_between(1, sizeof text - 1), &all);
    assert_true(is_valid || !strncmp(complaint, "gpubounds: rules:", strlen("gpubounds: rules:")));
    find_suppression(all, record);
    free_suppressions(all);
    loaded += is_valid;
  }
  json_object_put(record);
  assert_in_range(loaded, 100, 4900);
}

int run_suppression_tests(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_leak_starts_with_its_allocator),
                                     cmocka_unit_test(device_frames_come_before_the_launch),
                                     cmocka_unit_test(mistakes_are_named_by_line),
                                     cmocka_unit_test(mutated_files_load_or_are_explained)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
