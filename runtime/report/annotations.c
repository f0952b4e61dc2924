#include "annotations.h"

#include "record.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void print_escaped(FILE *out, const char *text, const char *special) {
  for (; text && *text; ++text) fprintf(out, strchr(special, *text) ? "%%%02X" : "%c", *text);
}

// The message is the text report, without the prefix of its lines.
static void print_message(FILE *out, const Json *record) {
  char *text = NULL;
  size_t length = 0;
  FILE *report = open_memstream(&text, &length);
  if (!report) abort();
  render_record((TextStyle){.out = report}, record);
  fclose(report);
  for (char *rest = text, *line = NULL;
       (line = strsep(&rest, "\n")) && strlen(line) > strlen(REPORT_PREFIX);) {
    if (line != text) fputs("%0A", out);
    print_escaped(out, line + strlen(REPORT_PREFIX), "%\r");
  }
  free(text);
}

void render_annotation(FILE *out, const Json *record) {
  static const char in_property[] = "%\r\n:,";
  const Json *frame = lead_frame(record);
  fputs("::error title=gpubounds-", out);
  print_escaped(out, json_text_at(record, "kind"), in_property);
  if (json_text_at(frame, "file")) {
    fputs(",file=", out);
    print_escaped(out, json_text_at(frame, "file"), in_property);
  }
  if (json_number_at(frame, "line") > 0) fprintf(out, ",line=%" PRId64, json_number_at(frame, "line"));
  if (json_number_at(frame, "column") > 0) fprintf(out, ",col=%" PRId64, json_number_at(frame, "column"));
  fputs("::", out);
  print_message(out, record);
  fputc('\n', out);
}
