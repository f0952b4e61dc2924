#include "suppressions.h"

#include "common/array.h"
#include "common/fault.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
  BAD_ACCESSES = 1 << FAULT_OUT_OF_BOUNDS | 1 << FAULT_USE_AFTER_FREE | 1 << FAULT_USE_AFTER_SCOPE |
                 1 << FAULT_WILD_POINTER | 1 << FAULT_NULL_POINTER,
  BAD_FREES = 1 << FAULT_INVALID_FREE | 1 << FAULT_DOUBLE_FREE,
  LINE_LIMIT = 1 << 16,
};

typedef struct {
  FILE *file;
  unsigned number;
  const char *problem;
  char *line; // Trimmed, or null at the end.
  char buffer[LINE_LIMIT];
} Reader;

static bool fail(Reader *reader, const char *problem) {
  if (!reader->problem) reader->problem = problem;
  reader->line = NULL;
  return false;
}

static char *trimmed(char *text) {
  while (isspace((unsigned char)*text)) ++text;
  for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);) *--end = '\0';
  return text;
}

// What follows `prefix`, in any letter case, or null.
static char *after(char *text, const char *prefix) {
  return strncasecmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

// Returns false at the end of the file.
static bool read_line(Reader *reader) {
  size_t length = 0;
  int byte = getc(reader->file);
  if (byte == EOF) return ferror(reader->file) ? fail(reader, strerror(errno)) : false;
  ++reader->number;
  for (; byte != EOF && byte != '\n' && byte != '\r'; byte = getc(reader->file)) {
    if (!byte) return fail(reader, "this is not UTF-8 text; it may have been saved as UTF-16");
    if (length == LINE_LIMIT - 1) return fail(reader, "the line is longer than 65535 bytes");
    reader->buffer[length++] = (char)byte;
  }
  if (byte == '\r' && (byte = getc(reader->file)) != '\n') ungetc(byte, reader->file);
  reader->buffer[length] = '\0';
  return true;
}

static bool advance(Reader *reader) {
  while (!reader->problem && read_line(reader)) {
    char *unmarked = after(reader->buffer, "\xef\xbb\xbf");
    reader->line = trimmed(unmarked ? unmarked : reader->buffer);
    if (*reader->line && *reader->line != '#') return true;
  }
  reader->line = NULL;
  return false;
}

static bool advance_in_entry(Reader *reader) {
  if (!advance(reader)) return fail(reader, "the file ends inside an entry; expected '}'");
  return strcmp(reader->line, "{") != 0 || fail(reader, "an entry starts inside another; expected '}'");
}

static bool lists(const char *list, const char *wanted) {
  for (list += strspn(list, ", \t"); *list; list += strspn(list, ", \t")) {
    size_t length = strcspn(list, ", \t");
    if (length == strlen(wanted) && !strncasecmp(list, wanted, length)) return true;
    list += length;
  }
  return false;
}

// Leaves `kinds` zero for an entry that is none of gpubounds's business.
static bool read_kind(Reader *reader, Suppression *entry) {
  char *kind = reader->line;
  const char *tools = strsep(&kind, ":");
  if (!kind) return fail(reader, "expected TOOL:KIND, such as Memcheck:Leak, after the entry's name");
  kind = trimmed(kind);
  bool is_ours = lists(tools, "gpubounds");
  if (!is_ours && !lists(tools, "Memcheck")) return true;
  if (after(kind, "Addr")) entry->access_size = strtol(after(kind, "Addr"), NULL, 10);
  if (entry->access_size) entry->kinds = BAD_ACCESSES;
  if (!strcasecmp(kind, "Free")) entry->kinds = BAD_FREES;
  if (!strcasecmp(kind, "Leak")) entry->kinds = 1 << FAULT_LEAK;
  for (FaultKind own = 0; is_ours && own < FAULT_KIND_COUNT; ++own)
    if (!strcasecmp(kind, fault_name(own)) || !strcmp(kind, "*")) entry->kinds |= 1 << own;
  return entry->kinds || !is_ours ||
         fail(reader, "gpubounds has no such kind; the kinds are those in brackets in its reports");
}

// No pointer to a device block is traced, so every leak counts as definite.
static bool read_leak_kinds(Reader *reader, char *list, bool *applies) {
  *applies = lists(list, "definite") || lists(list, "all");
  char *rest = NULL;
  for (char *word = strtok_r(list, ", \t", &rest); word; word = strtok_r(NULL, ", \t", &rest))
    if (!lists("all none definite indirect possible reachable", word))
      return fail(reader, "unknown kind of leak");
  return advance_in_entry(reader);
}

static bool read_frame(Reader *reader, Suppression *entry) {
  static const char *const prefixes[] = {
      [PATTERN_FUNCTION] = "fun:", [PATTERN_MODULE] = "obj:", [PATTERN_SOURCE] = "src:"};
  FramePattern pattern = {0};
  while (pattern.kind < PATTERN_ANY_FRAMES && !after(reader->line, prefixes[pattern.kind])) ++pattern.kind;
  if (pattern.kind == PATTERN_ANY_FRAMES && strcmp(reader->line, "...") != 0)
    return fail(reader, "expected 'fun:', 'obj:', 'src:', '...' or '}'");
  if (pattern.kind != PATTERN_ANY_FRAMES)
    pattern.glob = strdup(trimmed(after(reader->line, prefixes[pattern.kind])));
  char *colon = pattern.kind == PATTERN_SOURCE ? strrchr(pattern.glob, ':') : NULL;
  char *end = "";
  if (colon) {
    pattern.line = strtol(colon + 1, &end, 10);
    *colon = '\0';
  }
  arrput(entry->frames, pattern);
  return !colon || (pattern.line > 0 && !*end) ||
         fail(reader, "expected a line number after the file's name");
}

static void free_entry(Suppression *entry) {
  FOR_EACH(pattern, entry->frames) free(pattern->glob);
  arrfree(entry->frames);
  free(entry->name);
  free(entry->file);
}

// Returns whether the entry applies to gpubounds.
static bool read_entry(Reader *reader, Suppression *entry) {
  if (!advance_in_entry(reader)) return false;
  if (!strcmp(reader->line, "}")) return fail(reader, "expected the entry's name");
  entry->name = strdup(reader->line);
  if (!advance_in_entry(reader) || !read_kind(reader, entry) || !advance_in_entry(reader)) return false;
  bool applies = entry->kinds;
  char *leak_kinds = entry->kinds == 1 << FAULT_LEAK ? after(reader->line, "match-leak-kinds:") : NULL;
  if (leak_kinds && !read_leak_kinds(reader, leak_kinds, &applies)) return false;
  while (strcmp(reader->line, "}") != 0)
    if ((entry->kinds && !read_frame(reader, entry)) || !advance_in_entry(reader)) return false;
  bool has_frame = !entry->kinds;
  FOR_EACH(pattern, entry->frames) has_frame |= pattern->kind != PATTERN_ANY_FRAMES;
  return has_frame ? applies : fail(reader, "an entry needs a frame other than '...'");
}

// Files copied from a web page have text above their first entry.
static void skip_preamble(Reader *reader) {
  bool has_text = false;
  for (; advance(reader) && strcmp(reader->line, "{") != 0; has_text = true)
    if (!strcmp(reader->line, "}"))
      fail(reader, "'}' closes no entry; expected '{' on a line of its own before it");
  if (!reader->line && has_text) fail(reader, "the file has no entry; expected '{' on a line of its own");
}

bool parse_suppressions(FILE *file, const char *name, Suppression **all, FILE *messages) {
  Reader *reader = calloc(1, sizeof *reader);
  if (!reader) abort();
  reader->file = file;
  for (skip_preamble(reader); reader->line; advance(reader)) {
    Suppression entry = {.file = strdup(name), .line = reader->number};
    if (strcmp(reader->line, "{") != 0 ? fail(reader, "expected '{'") : read_entry(reader, &entry))
      arrput(*all, entry);
    else
      free_entry(&entry);
  }
  bool is_valid = !reader->problem;
  if (!is_valid) fprintf(messages, "gpubounds: %s:%u: %s\n", name, reader->number, reader->problem);
  free(reader);
  return is_valid;
}

void free_suppressions(Suppression *all) {
  FOR_EACH(entry, all) free_entry(entry);
  arrfree(all);
}

bool load_suppressions(const char *path, Suppression **all) {
  FILE *file = fopen(path, "re");
  if (!file) fprintf(stderr, "gpubounds: cannot read the suppressions %s: %s\n", path, strerror(errno));
  bool is_loaded = file && parse_suppressions(file, path, all, stderr);
  if (file) fclose(file);
  return is_loaded;
}
