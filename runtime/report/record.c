#include "record.h"

#include "common/array.h"
#include "symbols.h"
#include "wording.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

Json *stack_of(const Frame *frames) {
  Json *stack = json_object_new_array();
  FOR_EACH(frame, frames) {
    Json *entry = json_append(stack, json_object_new_object());
    char *name = frame->function ? demangle(frame->function) : NULL;
    json_put_text(entry, "function", name);
    json_put_text(entry, "symbol", frame->function);
    json_put_text(entry, "file", frame->file);
    if (frame->line) json_put_number(entry, "line", frame->line);
    if (frame->column) json_put_number(entry, "column", frame->column);
    json_put_text(entry, "folder", frame->folder);
    json_put_text(entry, "module", frame->module);
    if (frame->offset) json_put_format(entry, "offset", "0x%" PRIxPTR, frame->offset);
    if (frame->is_library) json_put(entry, "library", json_object_new_boolean(true));
    free(name);
  }
  return stack;
}

static void put_trace(Json *record, const char *key, const Trace *trace) {
  Frame *frames = trace ? frames_of_trace(trace) : NULL;
  if (frames) json_put(record, key, stack_of(frames));
  frames_free(frames);
}

static Json *own_frame(Json *stack) {
  FOR_ELEMENTS(frame, stack)
    if (!json_at(frame, "library") && json_text_at(frame, "file")) return frame;
  return NULL;
}

static Json *first_of(Json *array) { return json_length(array) ? json_object_array_get_idx(array, 0) : NULL; }

Json *lead_frame(const Json *record) {
  Json *frame = own_frame(json_at(record, "stack"));
  if (!frame) frame = own_frame(json_at(record, "launch_stack"));
  return frame ? frame : first_of(json_at(record, "stack"));
}

Json *whole_stack(const Json *record) {
  Json *stack = json_object_new_array();
  if (json_text_at(record, "function"))
    json_put_text(json_append(stack, json_object_new_object()), "symbol", json_text_at(record, "function"));
  FOR_ELEMENTS(frame, json_at(record, "stack")) json_append(stack, json_object_get(frame));
  FOR_ELEMENTS(frame, json_at(record, "launch_stack")) json_append(stack, json_object_get(frame));
  return stack;
}

// FNV-1a, since the result is stored and must never change.
static uint64_t mix(uint64_t hash, Json *value) {
  const char *text = value ? json_object_get_string(value) : "";
  do hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
  while (*text++);
  return hash;
}

static uint64_t mix_frame(uint64_t hash, const Json *frame) {
  if (!json_at(frame, "file")) return mix(hash, json_at(frame, "offset"));
  return mix(mix(mix(hash, json_at(frame, "file")), json_at(frame, "line")), json_at(frame, "column"));
}

// The instances of a template are one place. On the host, so are all paths that lead to a line.
uint64_t place_hash(const Json *record) {
  uint64_t hash = mix(mix(UINT64_C(0xcbf29ce484222325), json_at(record, "kind")), json_at(record, "result"));
  Json *lead = lead_frame(record);
  FOR_ELEMENTS(frame, json_at(record, "stack")) {
    hash = mix_frame(hash, frame);
    if (frame == lead && json_at(frame, "file") && !json_at(record, "on_device")) break;
  }
  return mix_frame(hash, lead);
}

// Device code is compiled in the same folder and into the same module as the code that launches it.
static void complete_device_frames(Json *record) {
  Json *launch = first_of(json_at(record, "launch_stack"));
  FOR_ELEMENTS(frame, json_at(record, "stack")) {
    json_put_text(frame, "folder", json_text_at(launch, "folder"));
    json_put_text(frame, "module", json_text_at(launch, "module"));
  }
}

Json *stack_of_access(const SourceFrame *access, const Trace *launch) {
  // Naming a stack takes long, and one launch is asked about for all of its kernel's accesses in turn.
  static const Trace *named_launch;
  static Json *record;
  if (launch != named_launch) {
    json_object_put(record);
    put_trace(record = json_object_new_object(), "launch_stack", named_launch = launch);
  }
  Frame *frames = frames_of_site(access);
  json_put(record, "stack", stack_of(frames));
  frames_free(frames);
  complete_device_frames(record);
  return whole_stack(record);
}

static void put_source_line(Json *frame) {
  const char *file = json_text_at(frame, "file");
  const char *folder = file && *file != '/' ? json_text_at(frame, "folder") : NULL;
  char path[PATH_MAX];
  struct stat status;
  (void)snprintf(path, sizeof path, "%s%s%s", folder ? folder : "", folder ? "/" : "", file ? file : "");
  FILE *source = !stat(path, &status) && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
  if (!source) return;
  char *line = NULL;
  size_t room = 0;
  int64_t left = json_number_at(frame, "line");
  while (left && getline(&line, &room, source) >= 0) --left;
  if (line && !left) {
    line[strcspn(line, "\r\n")] = '\0';
    json_put_text(frame, "source", line);
  }
  free(line);
  fclose(source);
}

static void put_wording(Json *record, const char *key, void (*write)(FILE *, const Error *),
                        const Error *error) {
  char *text = NULL;
  size_t length = 0;
  FILE *out = open_memstream(&text, &length);
  if (!out) abort();
  write(out, error);
  fclose(out);
  if (length) json_put_text(record, key, text);
  free(text);
}

static void put_index(Json *record, const char *key, Index3 index) {
  Json *array = json_put(record, key, json_object_new_array());
  for (int axis = 0; axis < 3; ++axis)
    json_append(array, json_object_new_int64((uint32_t[]){index.x, index.y, index.z}[axis]));
}

static void put_access(Json *record, const Error *error) {
  if (error->size) json_put_text(record, "access", direction_name(error->flags));
  json_put_text(record, "space", space_name(error->object.space));
  if (error->kind == FAULT_MISALIGNED) json_put_number(record, "alignment", error->alignment);
  if (error->is_on_device && !error->is_unordered) {
    put_index(record, "thread", error->thread);
    put_index(record, "block", error->block);
  }
  if (!object_kind_name(error->object.kind)) return;
  Json *object = json_put(record, "object", json_object_new_object());
  char *name = object_name(error);
  json_put_text(object, "kind", object_kind_name(error->object.kind));
  json_put_text(object, "name", name);
  json_put_number(object, "size", (int64_t)error->object.size);
  json_put_number(object, "offset", (int64_t)(error->address - error->object.base));
  free(name);
}

Json *record_of(const Error *error) {
  Json *record = json_object_new_object();
  json_put_text(record, "kind", fault_name(error->kind));
  put_wording(record, "message", write_headline, error);
  put_wording(record, "details", write_details, error);
  json_put_text(record, "function", error->function);
  if (error->is_on_device) json_put(record, "on_device", json_object_new_boolean(true));
  if (error->result) json_put_number(record, "result", error->result);
  if (error->count) json_put_number(record, "count", (int64_t)error->count);
  if (error->size) json_put_number(record, "size", (int64_t)error->size);
  if (error->kind != FAULT_API_ERROR) json_put_format(record, "address", "0x%" PRIx64, error->address);
  if (error->kind != FAULT_API_ERROR && error->kind != FAULT_LEAK) put_access(record, error);
  json_put(record, "stack", stack_of(error->frames));
  put_trace(record, "launch_stack", error->launch);
  put_trace(record, "allocation_stack", error->allocation);
  put_trace(record, "free_stack", error->release);
  if (error->is_on_device) complete_device_frames(record);
  if (lead_frame(record)) put_source_line(lead_frame(record));
  json_put_format(record, "id", "%016" PRIx64, mix(place_hash(record), json_at(record, "access")));
  return record;
}

// Each path of calls that leads to the fault is a finding of its own.
void complete_static_record(Json *record) {
  uint64_t hash = mix(place_hash(record), json_at(record, "access"));
  Json *stack = whole_stack(record);
  FOR_ELEMENTS(frame, stack) hash = mix_frame(hash, frame);
  json_object_put(stack);
  if (lead_frame(record)) put_source_line(lead_frame(record));
  json_put_format(record, "id", "%016" PRIx64, hash);
}
