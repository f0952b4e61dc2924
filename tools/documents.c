#include "documents.h"

#include "commands.h"
#include "common/array.h"
#include "report/annotations.h"
#include "report/text.h"
#include "support/files.h"

#include <err.h>
#include <string.h>

Json *read_json(const char *path, const char *advice) {
  static const char byte_order_mark[] = "\xef\xbb\xbf";
  size_t length = 0;
  char *text = read_file(path, &length);
  if (!text) err(EXIT_TROUBLE, "cannot read %s", path);
  if (!length || length != strlen(text))
    errx(EXIT_TROUBLE, "%s is %s", path, length ? "not UTF-8 text" : "empty");
  size_t start = strncmp(text, byte_order_mark, strlen(byte_order_mark)) ? 0 : strlen(byte_order_mark);
  json_tokener *parser = json_tokener_new();
  json_tokener_set_flags(parser, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
  Json *document = json_tokener_parse_ex(parser, text + start, -1);
  if (!document)
    errx(EXIT_TROUBLE, "%s is not JSON (%s at byte %zu). %s", path,
         json_tokener_error_desc(json_tokener_get_error(parser)), start + json_tokener_get_parse_end(parser),
         advice);
  json_tokener_free(parser);
  arrfree(text);
  return document;
}

Format read_format(const char *name) {
  static const char *const names[] = {"text", "json", "sarif", "github"};
  for (Format format = FORMAT_TEXT; format <= FORMAT_GITHUB; ++format)
    if (!strcasecmp(name, names[format])) return format;
  errx(EXIT_TROUBLE, "--format takes text, json, sarif or github, not '%s'", name);
}

static bool write_lines(Findings findings, Output output) {
  FILE *out = output.path ? fopen(output.path, "we") : stdout;
  if (!out) return false;
  FOR_ELEMENTS(record, findings.records) {
    if (output.format == FORMAT_GITHUB)
      render_annotation(out, record);
    else
      render_record((TextStyle){out, wants_colour(fileno(out)), output.is_full}, record);
  }
  // "0 errors" would read as a pass.
  if (findings.is_complete || json_length(findings.records) || findings.unrecorded)
    render_totals(out, findings.records, findings.unrecorded);
  return !fclose(out);
}

static bool write_json(Json *document, const char *output) {
  bool is_written =
      output ? write_document(output, document) : puts(json_serialise(document)) >= 0 && !fflush(stdout);
  json_object_put(document);
  return is_written;
}

void write_findings(Findings findings, Output output) {
  bool is_written = output.format == FORMAT_JSON    ? write_json(json_document(findings), output.path)
                    : output.format == FORMAT_SARIF ? write_json(sarif_document(findings), output.path)
                                                    : write_lines(findings, output);
  if (!is_written) err(EXIT_TROUBLE, "cannot write %s", output.path ? output.path : "the output");
}
