#include "documents.h"

#include "common/fault.h"
#include "record.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static Json *put_object(Json *parent, const char *key) {
  return json_put(parent, key, json_object_new_object());
}
static Json *put_array(Json *parent, const char *key) {
  return json_put(parent, key, json_object_new_array());
}
static Json *append_object(Json *array) { return json_append(array, json_object_new_object()); }

Json *json_document(Findings findings) {
  Json *document = json_object_new_object();
  json_put_text(document, "format", "gpubounds");
  json_put_number(document, "version", REPORT_FORMAT_VERSION);
  json_put(document, "complete", json_object_new_boolean(findings.is_complete));
  json_put_number(document, "unrecorded_errors", (int64_t)findings.unrecorded);
  json_put(document, "errors", json_object_get(findings.records));
  return document;
}

static void put_uri(Json *artifact, const char *path) {
  char *uri = calloc(sizeof "file://" + 3 * strlen(path), 1);
  if (!uri) abort();
  char *end = stpcpy(uri, *path == '/' ? "file://" : "");
  for (const unsigned char *at = (const unsigned char *)path; *at; ++at)
    end += sprintf(end, *at < 0x80 && (isalnum(*at) || strchr("/-._~", *at)) ? "%c" : "%%%02X", *at);
  json_put_text(artifact, "uri", uri);
  free(uri);
}

static Json *location_of(const Json *frame) {
  Json *location = json_object_new_object();
  if (json_text_at(frame, "function"))
    json_put_text(append_object(put_array(location, "logicalLocations")), "fullyQualifiedName",
                  json_text_at(frame, "function"));
  if (!json_text_at(frame, "file")) return location;
  Json *physical = put_object(location, "physicalLocation");
  put_uri(put_object(physical, "artifactLocation"), json_text_at(frame, "file"));
  if (json_number_at(frame, "line") < 1) return location;
  Json *region = put_object(physical, "region");
  json_put_number(region, "startLine", json_number_at(frame, "line"));
  if (json_number_at(frame, "column") > 0)
    json_put_number(region, "startColumn", json_number_at(frame, "column"));
  return location;
}

static void add_stack(Json *stacks, const char *title, Json *frames) {
  if (!json_length(frames)) return;
  Json *stack = append_object(stacks);
  json_put_text(put_object(stack, "message"), "text", title);
  Json *entries = put_array(stack, "frames");
  FOR_ELEMENTS(frame, frames) json_put(append_object(entries), "location", location_of(frame));
}

// In a SARIF message, braces mark placeholders and brackets mark links.
static void put_message(Json *result, const char *headline, const char *details) {
  char *text = calloc(2 * (strlen(headline) + strlen(details)) + 2, 1);
  if (!text) abort();
  char *end = text;
  for (int part = 0; part < 2; ++part) {
    if (part && *details) *end++ = '\n';
    for (const char *at = part ? details : headline; *at; *end++ = *at++)
      if (strchr("{}[]", *at)) *end++ = *at == '[' || *at == ']' ? '\\' : *at;
  }
  json_put_text(put_object(result, "message"), "text", text);
  free(text);
}

static void add_result(Json *results, const Json *record) {
  Json *result = append_object(results);
  const char *details = json_text_at(record, "details");
  json_put_text(result, "ruleId", json_text_at(record, "kind"));
  json_put_text(result, "level", "error");
  put_message(result, json_text_at(record, "message"), details ? details : "");
  json_put_text(put_object(result, "partialFingerprints"), "gpubounds/v1", json_text_at(record, "id"));
  if (lead_frame(record)) json_append(put_array(result, "locations"), location_of(lead_frame(record)));
  Json *stacks = put_array(result, "stacks");
  add_stack(stacks, "Fault", json_at(record, "stack"));
  add_stack(stacks, "Launch", json_at(record, "launch_stack"));
  add_stack(stacks, "Allocation", json_at(record, "allocation_stack"));
  add_stack(stacks, "Free", json_at(record, "free_stack"));
  if (json_at(record, "ranks"))
    json_put(put_object(result, "properties"), "ranks", json_object_get(json_at(record, "ranks")));
}

Json *sarif_document(Findings findings) {
  Json *document = json_object_new_object();
  json_put_text(document, "$schema",
                "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json");
  json_put_text(document, "version", "2.1.0");
  Json *run = append_object(put_array(document, "runs"));
  Json *driver = put_object(put_object(run, "tool"), "driver");
  json_put_text(driver, "name", "gpubounds");
  json_put_text(driver, "version", GPUBOUNDS_VERSION);
  Json *rules = put_array(driver, "rules");
  for (FaultKind kind = 0; kind < FAULT_KIND_COUNT; ++kind)
    json_put_text(append_object(rules), "id", fault_name(kind));
  json_put(append_object(put_array(run, "invocations")), "executionSuccessful",
           json_object_new_boolean(findings.is_complete && !findings.unrecorded));
  Json *results = put_array(run, "results");
  FOR_ELEMENTS(record, findings.records) add_result(results, record);
  return document;
}

static bool write_text(const char *path, const char *text) {
  FILE *file = fopen(path, "we");
  if (!file) return false;
  bool is_written = fprintf(file, "%s\n", text) > 0;
  return !fclose(file) && is_written;
}

bool write_document(const char *path, Json *document) {
  char target[PATH_MAX];
  char temporary[PATH_MAX + 32];
  struct stat status;
  // Renaming would replace a device or a link, instead of writing to it.
  if (!stat(path, &status) && !S_ISREG(status.st_mode)) return write_text(path, json_serialise(document));
  if (realpath(path, target)) path = target;
  (void)snprintf(temporary, sizeof temporary, "%s.%d.tmp", path, getpid());
  if (write_text(temporary, json_serialise(document)) && !rename(temporary, path)) return true;
  int reason = errno;
  unlink(temporary);
  errno = reason;
  return false;
}
