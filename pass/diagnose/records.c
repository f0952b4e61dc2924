#include "records.h"

#include "sentences.h"

#include <err.h>
#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>

static void put_text(json_object *object, const char *key, const char *text) {
  if (text) json_object_object_add(object, key, json_object_new_string(text));
}

static void put_number(json_object *object, const char *key, int64_t number) {
  json_object_object_add(object, key, json_object_new_int64(number));
}

static json_object *raw_index(const int64_t index[3]) {
  json_object *array = json_object_new_array();
  for (int axis = 0; axis < 3; ++axis) json_object_array_add(array, json_object_new_int64(index[axis]));
  return array;
}

static json_object *raw_stack(Unit *unit, const Stack *stack) {
  json_object *frames = json_object_new_array();
  Location *places = places_of(unit, stack);
  FOR_EACH(place, places) {
    json_object *frame = json_object_new_object();
    put_text(frame, "symbol", place->function);
    put_text(frame, "file", place->file);
    put_number(frame, "line", place->line);
    put_number(frame, "column", place->column);
    put_number(frame, "library", place->is_library);
    json_object_array_add(frames, frame);
  }
  arrfree(places);
  return frames;
}

static json_object *raw_pointee(const Pointee *pointee, Range offset) {
  json_object *object = json_object_new_object();
  put_number(object, "kind", pointee->kind);
  put_text(object, "symbol", pointee->name);
  if (pointee->size != UNKNOWN_SIZE) put_number(object, "size", pointee->size);
  if (range_is_single(offset)) put_number(object, "offset", offset.lo);
  return object;
}

static json_object *raw_finding(Unit *unit, const Finding *finding) {
  json_object *record = json_object_new_object();
  char *sentence = describe_finding(finding);
  put_text(record, "kind", fault_name(finding->kind));
  put_text(record, "sentence", sentence);
  put_text(record, "function", finding->function);
  put_number(record, "width", finding->width);
  put_number(record, "flags", finding->flags);
  if (finding->kind == FAULT_MISALIGNED) put_number(record, "alignment", finding->alignment);
  if (finding->witness.has_thread) {
    json_object_object_add(record, "thread", raw_index(finding->witness.thread));
    json_object_object_add(record, "block", raw_index(finding->witness.block));
  }
  json_object_object_add(record, "pointee", raw_pointee(&finding->pointee, finding->offset));
  json_object_object_add(record, "stack", raw_stack(unit, finding->stack));
  json_object_object_add(record, "launch_stack", raw_stack(unit, finding->launch));
  json_object_object_add(record, "allocation_stack", raw_stack(unit, finding->pointee.allocation));
  json_object_object_add(record, "free_stack", raw_stack(unit, finding->pointee.release));
  free(sentence);
  return record;
}

static void add_line(const Compiler *compiler, const char *line) {
  FILE *file = fopen(compiler->records_path, "ae");
  if (!file || fprintf(file, "%s\n", line) < 0 || fclose(file))
    err(EXIT_FAILURE, "gpubounds: cannot write %s", compiler->records_path);
}

void write_record(Unit *unit, const Finding *finding) {
  json_object *record = raw_finding(unit, finding);
  add_line(unit->compiler, json_object_to_json_string(record));
  json_object_put(record);
}

void finish_records(const Compiler *compiler, bool host_may_fail) {
  if (compiler->records_path) add_line(compiler, host_may_fail ? "true" : "false");
}
