#include "findings.h"

#include "naming.h"
#include "paths.h"
#include "report/record.h"
#include "support/files.h"
#include "support/words.h"

#include <inttypes.h>
#include <string.h>

static const char *const stacks[] = {"stack", "launch_stack", "allocation_stack", "free_stack"};
enum { STACK_COUNT = sizeof stacks / sizeof *stacks };

bool asks_for_host_run(const char *lines) { return lines && has_suffix(lines, "true\n"); }

bool add_records(Json *records, char *lines, const char *folder) {
  for (const char *line = NULL; (line = strsep(&lines, "\n"));) {
    Json *finding = json_tokener_parse(line);
    if (!json_object_is_type(finding, json_type_object))
      return json_object_is_type(finding, json_type_boolean);
    Json *record = name_finding(finding);
    json_object_put(finding);
    // Each job may reach one header by another path.
    for (int i = 0; i < STACK_COUNT; ++i)
      FOR_ELEMENTS(frame, json_at(record, stacks[i]))
        if (json_text_at(frame, "file"))
          json_put_text(frame, "file", shortest_path(path_from(folder, json_text_at(frame, "file"))));
    complete_static_record(json_append(records, record));
  }
  return false;
}

static bool touches(const Json *record, Changes *changes) {
  for (int i = 0; i < STACK_COUNT; ++i)
    FOR_ELEMENTS(frame, json_at(record, stacks[i]))
      if (json_text_at(frame, "file") &&
          is_changed(changes, json_text_at(frame, "file"), json_number_at(frame, "line")))
        return true;
  return false;
}

static const char *place_of(const Json *frame) {
  return format("%s:%" PRId64 ":%" PRId64, json_text_at(frame, "file"), json_number_at(frame, "line"),
                json_number_at(frame, "column"));
}

typedef struct {
  const char *key;
  bool value;
} *Seen;

static bool is_new(Seen *seen, const Json *record, const char *detail) {
  const char *key = format("%s %s %s", json_text_at(record, "kind"), place_of(lead_frame(record)), detail);
  bool is_first = shgeti(*seen, key) < 0;
  shput(*seen, key, true);
  return is_first;
}

// Across files, repeats are what they are within one: the same place with the same outermost call or, where
// no launch has a part in it, with the same words.
static bool is_repeat(Seen *seen, const Json *record) {
  Json *launch = json_at(record, "launch_stack");
  const Json *cause = NULL;
  FOR_ELEMENTS(frame, launch ? launch : json_at(record, "stack"))
    if (!json_at(frame, "library")) cause = frame;
  return !is_new(seen, record, place_of(cause)) ||
         (!launch && !is_new(seen, record, json_text_at(record, "message")));
}

Json *select_records(Json *records, Suppression *suppressions, Changes *changes) {
  Json *selected = json_object_new_array();
  Seen seen = NULL;
  FOR_ELEMENTS(record, records)
    if (!find_suppression(suppressions, record) && (!changes || touches(record, changes)) &&
        !is_repeat(&seen, record))
      json_append(selected, json_object_get(record));
  shfree(seen);
  return selected;
}
