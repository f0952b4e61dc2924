// Merges the JSON files of many processes into one list without repeats.
#include "commands.h"
#include "common/array.h"
#include "documents.h"

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char report_usage[] =
    "Usage: gpubounds report [--format text|json|sarif|github] [--output FILE] [--full] FILES...\n"
    "Merges files that the option json=PATH wrote. Exits 0 without errors, 1 with errors,\n"
    "and 2 if a file cannot be read or its run did not end.\n";

typedef struct {
  Findings findings;
  struct {
    const char *key;
    Json *value;
  } *by_id;
} Merger;

static void merge_record(Merger *merger, const char *path, Json *record) {
  const char *id = json_text_at(record, "id");
  if (!id || !json_text_at(record, "kind") || !json_text_at(record, "message"))
    errx(EXIT_TROUBLE, "%s has an error without its id, kind or message", path);
  Json *first = shget(merger->by_id, id);
  if (!first) {
    shput(merger->by_id, id, json_append(merger->findings.records, json_object_get(record)));
    return;
  }
  if (json_length(json_at(record, "ranks")) && !json_length(json_at(first, "ranks")))
    json_put(first, "ranks", json_object_new_array());
  FOR_ELEMENTS(rank, json_at(record, "ranks")) json_append(json_at(first, "ranks"), json_object_get(rank));
}

static void merge_file(Merger *merger, const char *path) {
  Json *document = read_json(path, "Give the files that the option json=PATH writes.");
  const char *format = json_text_at(document, "format");
  int64_t version = json_number_at(document, "version");
  if (!format || strcmp(format, "gpubounds") != 0 || version < 1 ||
      !json_object_is_type(json_at(document, "errors"), json_type_array))
    errx(EXIT_TROUBLE, "%s was not written by the option json=PATH", path);
  if (version > REPORT_FORMAT_VERSION)
    errx(EXIT_TROUBLE, "%s has format version %ld, which needs a later gpubounds", path, version);
  if (!json_number_at(document, "complete")) {
    warnx("the run that wrote %s did not end, so errors may be missing", path);
    merger->findings.is_complete = false;
  }
  Json *unrecorded = json_at(document, "unrecorded_errors");
  if (!json_object_is_type(unrecorded, json_type_int) || json_object_get_int64(unrecorded) < 0)
    errx(EXIT_TROUBLE, "%s has no count in unrecorded_errors", path);
  merger->findings.unrecorded += json_object_get_int64(unrecorded);
  FOR_ELEMENTS(record, json_at(document, "errors")) merge_record(merger, path, record);
  json_object_put(document);
}

static int by_number(const void *first, const void *second) {
  int64_t a = json_object_get_int64(*(Json *const *)first);
  int64_t b = json_object_get_int64(*(Json *const *)second);
  return (a > b) - (a < b);
}

static void sort_ranks(Json *record) {
  Json *ranks = json_at(record, "ranks");
  if (!json_length(ranks)) return;
  Json *distinct = json_object_new_array();
  Json *last = NULL;
  json_object_array_sort(ranks, by_number);
  FOR_ELEMENTS(rank, ranks)
    if (!last || by_number((void *)&last, (void *)&rank)) last = json_append(distinct, json_object_get(rank));
  json_put(record, "ranks", distinct);
}

int report_command(int count, char **arguments) {
  static const struct option flags[] = {{"format", required_argument, NULL, 'f'},
                                        {"output", required_argument, NULL, 'o'},
                                        {"full", no_argument, NULL, 'F'},
                                        {"help", no_argument, NULL, 'h'},
                                        {0}};
  Output output = {0};
  for (int flag = 0; (flag = getopt_long(count, arguments, "o:h", flags, NULL)) != -1;) {
    if (flag == 'f')
      output.format = read_format(optarg);
    else if (flag == 'o')
      output.path = optarg;
    else if (flag == 'F')
      output.is_full = true;
    else
      return fputs(report_usage, flag == 'h' ? stdout : stderr) < 0 || flag != 'h' ? EXIT_TROUBLE : 0;
  }
  if (optind == count) errx(EXIT_TROUBLE, "no files to merge; see gpubounds report --help");

  Merger merger = {.findings = {.records = json_object_new_array(), .is_complete = true}};
  for (int i = optind; i < count; ++i) merge_file(&merger, arguments[i]);
  Findings findings = merger.findings;
  FOR_ELEMENTS(record, findings.records) sort_ranks(record);
  write_findings(findings, output);
  int status = json_length(findings.records) || findings.unrecorded ? EXIT_FINDINGS : 0;
  shfree(merger.by_id);
  json_object_put(findings.records);
  return status || findings.is_complete ? status : EXIT_TROUBLE;
}
