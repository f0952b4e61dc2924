#include "text.h"

#include "common/fault.h"
#include "record.h"
#include "symbols.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DETAIL REPORT_PREFIX "    "

enum { SOURCE_WIDTH = 120, LISTED_RANK_LIMIT = 8 };

bool wants_colour(int descriptor) {
  const char *refusal = getenv("NO_COLOR");
  return isatty(descriptor) && !(refusal && *refusal);
}

static void set_colour(TextStyle style, const char *code) {
  if (style.has_colour) fprintf(style.out, "\033[%sm", code);
}

// A name from the user's program must neither start a line of its own nor steer the terminal.
static void print_bytes(FILE *out, const char *text, size_t length) {
  for (size_t i = 0; i < length; ++i) {
    unsigned char byte = text[i];
    fputc(byte == '\t' ? ' ' : byte < ' ' || byte == 0x7f ? '?' : byte, out);
  }
}

static void print_text(FILE *out, const char *text) {
  print_bytes(out, text ? text : "???", strlen(text ? text : "???"));
}

static void print_frame(TextStyle style, const Json *frame) {
  const char *symbol = json_text_at(frame, "symbol");
  const char *file = json_text_at(frame, "file");
  char *name = symbol ? (style.is_full ? demangle : short_name)(symbol) : NULL;
  print_text(style.out, name);
  free(name);
  const char *header = file && json_at(frame, "library") && !style.is_full ? strstr(file, "/include/") : NULL;
  if (file || json_at(frame, "module")) fputs(" in ", style.out);
  if (file) {
    set_colour(style, json_at(frame, "library") ? "0" : "1");
    print_text(style.out, header ? header + strlen("/include/") : file);
    fprintf(style.out, ":%" PRId64, json_number_at(frame, "line"));
    if (json_at(frame, "column")) fprintf(style.out, ":%" PRId64, json_number_at(frame, "column"));
    set_colour(style, "0");
  } else if (json_at(frame, "module")) {
    print_text(style.out, json_text_at(frame, "module"));
    fputc('+', style.out);
    print_text(style.out, json_text_at(frame, "offset"));
  }
  fputc('\n', style.out);
}

// It starts at the user's own line, if there is one, and folds the library frames further out.
void render_stack(TextStyle style, const char *title, Json *stack) {
  size_t folded = 0;
  size_t printed = 0;
  bool has_own = false;
  FOR_ELEMENTS(frame, stack) has_own |= !json_at(frame, "library");
  FOR_ELEMENTS(frame, stack) {
    if (json_at(frame, "library") && !style.is_full && (has_own || printed)) {
      ++folded;
      continue;
    }
    if (folded && printed)
      fprintf(style.out, DETAIL "    ... %zu library frame%s\n", folded, folded == 1 ? "" : "s");
    folded = 0;
    fprintf(style.out, DETAIL "%s ", printed++ ? "    called from" : title);
    print_frame(style, frame);
  }
}

static bool is_in(const Json *wanted, Json *stack) {
  FOR_ELEMENTS(frame, stack)
    if (frame == wanted) return true;
  return false;
}

static bool continues_character(char byte) { return ((unsigned char)byte & 0xc0) == 0x80; }

static void print_source(TextStyle style, const Json *frame) {
  const char *line = json_text_at(frame, "source");
  if (!line) return;
  size_t length = strlen(line);
  size_t start = strspn(line, " \t");
  size_t column = (uint64_t)json_number_at(frame, "column") - 1 < length
                      ? (size_t)json_number_at(frame, "column") - 1
                      : start;
  if (column < start) start = column;
  if (column - start > SOURCE_WIDTH / 4 * 3) start = column - SOURCE_WIDTH / 2;
  size_t end = length - start > SOURCE_WIDTH ? start + SOURCE_WIDTH : length;
  while (continues_character(line[start])) ++start;
  while (end > start && continues_character(line[end])) --end;
  fprintf(style.out, DETAIL "%5" PRId64 " | ", json_number_at(frame, "line"));
  print_bytes(style.out, line + start, end - start);
  fputs("\n" DETAIL "      | ", style.out);
  for (size_t at = start; at < column; ++at)
    if (!continues_character(line[at])) fputc(' ', style.out);
  set_colour(style, "1;32");
  fputc('^', style.out);
  set_colour(style, "0");
  fputc('\n', style.out);
}

static void print_ranks(FILE *out, Json *ranks) {
  if (!json_length(ranks)) return;
  fprintf(out, DETAIL "on rank%s", json_length(ranks) == 1 ? "" : "s");
  FOR_ELEMENTS(rank, ranks)
    if (rank_index < LISTED_RANK_LIMIT)
      fprintf(out, "%s %" PRId64, rank_index ? "," : "", json_object_get_int64(rank));
  if (json_length(ranks) > LISTED_RANK_LIMIT)
    fprintf(out, " and %zu more", json_length(ranks) - LISTED_RANK_LIMIT);
  fputc('\n', out);
}

void render_record(TextStyle style, const Json *record) {
  Json *lead = lead_frame(record);
  fputs(REPORT_PREFIX, style.out);
  set_colour(style, "1;31");
  print_text(style.out, json_text_at(record, "message"));
  fputs(" [", style.out);
  print_text(style.out, json_text_at(record, "kind"));
  fputc(']', style.out);
  set_colour(style, "0");
  fputc('\n', style.out);
  bool is_in_library = lead && !is_in(lead, json_at(record, "stack"));
  if (is_in_library) {
    fputs(DETAIL "at ", style.out);
    print_frame(style, lead);
  }
  render_stack(style, is_in_library ? "    inside" : "at", json_at(record, "stack"));
  for (const char *line = json_text_at(record, "details"); line && *line; line += strspn(line, "\n")) {
    fputs(DETAIL, style.out);
    print_bytes(style.out, line, strcspn(line, "\n"));
    fputc('\n', style.out);
    line += strcspn(line, "\n");
  }
  print_source(style, lead);
  render_stack(style, "Allocated at", json_at(record, "allocation_stack"));
  render_stack(style, "Freed at", json_at(record, "free_stack"));
  render_stack(style, "Launched at", json_at(record, "launch_stack"));
  print_ranks(style.out, json_at(record, "ranks"));
  fputs("=========\n", style.out);
}

void render_totals(FILE *out, Json *records, uint64_t unrecorded) {
  uint64_t bytes = 0;
  uint64_t blocks = 0;
  uint64_t errors = json_length(records) + unrecorded;
  FOR_ELEMENTS(record, records) {
    const char *kind = json_text_at(record, "kind");
    if (!kind || strcmp(kind, fault_name(FAULT_LEAK)) != 0) continue;
    bytes += json_number_at(record, "size");
    blocks += json_number_at(record, "count");
  }
  if (blocks)
    fprintf(out, REPORT_PREFIX "LEAK SUMMARY: %" PRIu64 " bytes leaked in %" PRIu64 " allocations\n", bytes,
            blocks);
  fprintf(out, REPORT_PREFIX "ERROR SUMMARY: %" PRIu64 " error%s\n", errors, errors == 1 ? "" : "s");
}
