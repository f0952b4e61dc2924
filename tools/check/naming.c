#include "naming.h"

#include "common/array.h"
#include "report/record.h"
#include "report/wording.h"

#include <ctype.h>
#include <stdlib.h>

static void copy(Json *record, const Json *finding, const char *key) {
  if (json_at(finding, key)) json_put(record, key, json_object_get(json_at(finding, key)));
}

static void put_stack(Json *record, const Json *finding, const char *key) {
  Frame *frames = NULL;
  FOR_ELEMENTS(place, json_at(finding, key))
    arrput(frames, ((Frame){.function = (char *)json_text_at(place, "symbol"),
                            .file = (char *)json_text_at(place, "file"),
                            .line = json_number_at(place, "line"),
                            .column = json_number_at(place, "column"),
                            .is_library = json_number_at(place, "library")}));
  if (frames) json_put(record, key, stack_of(frames));
  arrfree(frames);
}

static void put_object(Json *record, const Json *pointee) {
  uint64_t kind = json_number_at(pointee, "kind");
  if (kind > OBJECT_UNKNOWN || !object_kind_name(kind)) return;
  Json *object = json_put(record, "object", json_object_new_object());
  char *name = object_name(&(Error){.variable = json_text_at(pointee, "symbol")});
  json_put_text(object, "kind", object_kind_name(kind));
  json_put_text(object, "name", name);
  copy(object, pointee, "size");
  copy(object, pointee, "offset");
  free(name);
}

// A sentence that starts with the name of a function keeps its case.
static void put_message(Json *record, const Json *finding) {
  const char *sentence = json_text_at(finding, "sentence");
  if (!sentence || !*sentence) return;
  bool starts_with_name = json_at(finding, "function") && !json_number_at(finding, "width");
  json_put_format(record, "message", "%c%s", starts_with_name ? *sentence : toupper(*sentence), sentence + 1);
}

Json *name_finding(const Json *finding) {
  Json *record = json_object_new_object();
  copy(record, finding, "kind");
  put_message(record, finding);
  copy(record, finding, "function");
  if (!json_at(finding, "function")) json_put(record, "on_device", json_object_new_boolean(true));
  if (json_number_at(finding, "width") > 0) {
    json_put_number(record, "size", json_number_at(finding, "width"));
    json_put_text(record, "access", direction_name(json_number_at(finding, "flags")));
  }
  copy(record, finding, "alignment");
  copy(record, finding, "thread");
  copy(record, finding, "block");
  put_object(record, json_at(finding, "pointee"));
  put_stack(record, finding, "stack");
  put_stack(record, finding, "launch_stack");
  put_stack(record, finding, "allocation_stack");
  put_stack(record, finding, "free_stack");
  return record;
}
