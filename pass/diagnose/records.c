#include "records.h"

#include "report/record.h"
#include "report/wording.h"
#include "sentences.h"

#include <ctype.h>
#include <err.h>
#include <stdlib.h>

static void put_stack(Unit *unit, Json *record, const char *key, const Stack *stack) {
  Frame *frames = NULL;
  Location *places = places_of(unit, stack);
  FOR_EACH(place, places)
    arrput(frames, ((Frame){.function = (char *)place->function,
                            .file = (char *)place->file,
                            .line = place->line,
                            .column = place->column,
                            .is_library = place->is_library}));
  if (frames) json_put(record, key, stack_of(frames));
  arrfree(places);
  arrfree(frames);
}

static void put_index(Json *record, const char *key, const int64_t index[3]) {
  Json *array = json_put(record, key, json_object_new_array());
  for (int axis = 0; axis < 3; ++axis) json_append(array, json_object_new_int64(index[axis]));
}

static void put_object(Json *record, const Finding *finding) {
  const Pointee *pointee = &finding->pointee;
  if (!object_kind_name(pointee->kind)) return;
  Json *object = json_put(record, "object", json_object_new_object());
  char *name = object_name(&(Error){.variable = pointee->name});
  json_put_text(object, "kind", object_kind_name(pointee->kind));
  json_put_text(object, "name", name);
  if (pointee->size != UNKNOWN_SIZE) json_put_number(object, "size", pointee->size);
  if (range_is_single(finding->offset)) json_put_number(object, "offset", finding->offset.lo);
  free(name);
}

static Json *record_of_finding(Unit *unit, const Finding *finding) {
  Json *record = json_object_new_object();
  char *message = describe_finding(finding);
  if (finding->width || !finding->function) *message = (char)toupper(*message);
  json_put_text(record, "kind", fault_name(finding->kind));
  json_put_text(record, "message", message);
  json_put_text(record, "function", finding->function);
  if (!finding->function) json_put(record, "on_device", json_object_new_boolean(true));
  if (finding->width > 0) {
    json_put_number(record, "size", finding->width);
    json_put_text(record, "access", direction_name(finding->flags));
  }
  if (finding->kind == FAULT_MISALIGNED) json_put_number(record, "alignment", finding->alignment);
  if (finding->witness.has_thread) {
    put_index(record, "thread", finding->witness.thread);
    put_index(record, "block", finding->witness.block);
  }
  put_object(record, finding);
  put_stack(unit, record, "stack", finding->stack);
  put_stack(unit, record, "launch_stack", finding->launch);
  put_stack(unit, record, "allocation_stack", finding->pointee.allocation);
  put_stack(unit, record, "free_stack", finding->pointee.release);
  free(message);
  return record;
}

static void add_line(const Compiler *compiler, const char *line) {
  FILE *file = fopen(compiler->records_path, "ae");
  if (!file || fprintf(file, "%s\n", line) < 0 || fclose(file))
    err(EXIT_FAILURE, "gpubounds: cannot write %s", compiler->records_path);
}

void write_record(Unit *unit, const Finding *finding) {
  Json *record = record_of_finding(unit, finding);
  add_line(unit->compiler, json_object_to_json_string(record));
  json_object_put(record);
}

void finish_records(const Compiler *compiler, bool host_may_fail) {
  if (compiler->records_path) add_line(compiler, host_may_fail ? "true" : "false");
}
