// Merges the JSON files of many processes into one list without repeats.
#include "commands.h"
#include "common/array.h"
#include "report/documents.h"
#include "report/text.h"

#include <err.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char report_usage[] =
    "Usage: gpubounds report [--format text|json|sarif] [--output FILE] [--full] FILES...\n"
    "Merges files that the option json=PATH wrote. Exits 0 without errors, 1 with errors,\n"
    "and 2 if a file cannot be read or its run did not end.\n";

typedef struct {
  Findings findings;
  struct {
    const char *key;
    Json *value;
  } *by_id;
} Merger;

static Json *read_json(const char *path) {
  static const char byte_order_mark[] = "\xef\xbb\xbf";
  char *text = NULL;
  size_t room = 0;
  FILE *file = fopen(path, "re");
  ssize_t length = file ? getdelim(&text, &room, '\0', file) : -1;
  if (!file || ferror(file)) err(EXIT_TROUBLE, "cannot read %s", path);
  if (length <= 0 || (size_t)length != strlen(text))
    errx(EXIT_TROUBLE, "%s is %s", path, length <= 0 ? "empty" : "not UTF-8 text");
  fclose(file);
  size_t start = strncmp(text, byte_order_mark, strlen(byte_order_mark)) ? 0 : strlen(byte_order_mark);
  json_tokener *parser = json_tokener_new();
  json_tokener_set_flags(parser, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
  Json *document = json_tokener_parse_ex(parser, text + start, -1);
  if (!document)
    errx(EXIT_TROUBLE, "%s is not JSON (%s at byte %zu). Give the files that the option json=PATH writes.",
         path, json_tokener_error_desc(json_tokener_get_error(parser)),
         start + json_tokener_get_parse_end(parser));
  json_tokener_free(parser);
  free(text);
  return document;
}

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
  Json *document = read_json(path);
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

static bool write_text(Findings findings, const char *output, bool is_full) {
  FILE *out = output ? fopen(output, "we") : stdout;
  if (!out) return false;
  FOR_ELEMENTS(record, findings.records)
    render_record((TextStyle){out, wants_colour(fileno(out)), is_full}, record);
  render_totals(out, findings.records, findings.unrecorded);
  return !fclose(out);
}

static bool write_json(Json *document, const char *output) {
  bool is_written =
      output ? write_document(output, document) : puts(json_serialise(document)) >= 0 && !fflush(stdout);
  json_object_put(document);
  return is_written;
}

int report_command(int count, char **arguments) {
  static const struct option flags[] = {{"format", required_argument, NULL, 'f'},
                                        {"output", required_argument, NULL, 'o'},
                                        {"full", no_argument, NULL, 'F'},
                                        {"help", no_argument, NULL, 'h'},
                                        {0}};
  const char *format = "text";
  const char *output = NULL;
  bool is_full = false;
  for (int flag = 0; (flag = getopt_long(count, arguments, "o:h", flags, NULL)) != -1;) {
    if (flag == 'f')
      format = optarg;
    else if (flag == 'o')
      output = optarg;
    else if (flag == 'F')
      is_full = true;
    else
      return fputs(report_usage, flag == 'h' ? stdout : stderr) < 0 || flag != 'h' ? EXIT_TROUBLE : 0;
  }
  bool is_text = !strcasecmp(format, "text");
  bool is_sarif = !strcasecmp(format, "sarif");
  if (!is_text && !is_sarif && strcasecmp(format, "json") != 0)
    errx(EXIT_TROUBLE, "--format takes text, json or sarif, not '%s'", format);
  if (optind == count) errx(EXIT_TROUBLE, "no files to merge; see gpubounds report --help");

  Merger merger = {.findings = {.records = json_object_new_array(), .is_complete = true}};
  for (int i = optind; i < count; ++i) merge_file(&merger, arguments[i]);
  Findings findings = merger.findings;
  FOR_ELEMENTS(record, findings.records) sort_ranks(record);
  if (!(is_text ? write_text(findings, output, is_full)
                : write_json((is_sarif ? sarif_document : json_document)(findings), output)))
    err(EXIT_TROUBLE, "cannot write %s", output ? output : "the output");
  int status = json_length(findings.records) || findings.unrecorded ? EXIT_FINDINGS : 0;
  shfree(merger.by_id);
  json_object_put(findings.records);
  return status || findings.is_complete ? status : EXIT_TROUBLE;
}
