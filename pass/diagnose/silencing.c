#include "silencing.h"

#include "common/array.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char separators[] = ", \t";

bool read_kinds(const char *list, uint32_t *kinds) {
  static const char tag[] = "gpubounds-";
  bool is_valid = true;
  while (*(list += strspn(list, separators)) && *list != ')') {
    if (!strncasecmp(list, tag, strlen(tag))) list += strlen(tag);
    size_t length = strcspn(list, ", \t)");
    uint32_t named = length == strlen("all") && !strncasecmp(list, "all", length) ? UINT32_MAX : 0;
    for (FaultKind kind = 0; kind < FAULT_KIND_COUNT; ++kind)
      if (length == strlen(fault_name(kind)) && !strncasecmp(list, fault_name(kind), length))
        named = 1U << kind;
    is_valid &= named != 0;
    *kinds |= named;
    list += length;
  }
  return is_valid;
}

// Whether the line holds `word`, alone or before a list in brackets that names the kind.
static bool says(const char *line, const char *word, FaultKind kind) {
  for (const char *at = line; (at = strcasestr(at, word));) {
    at += strlen(word);
    if (*at == '-' || isalnum((unsigned char)*at)) continue;
    uint32_t kinds = 0;
    if (*at != '(') return true;
    read_kinds(at + 1, &kinds);
    if (kinds >> kind & 1) return true;
  }
  return false;
}

static bool line_says(const Compiler *compiler, const char *file, unsigned number, const char *word,
                      FaultKind kind) {
  char *line = compiler->source_line(compiler, file, number);
  bool is_said = says(line, word, kind);
  free(line);
  return is_said;
}

// Whether the line is blank or ends the declaration before.
static bool is_boundary(const Compiler *compiler, const char *file, unsigned number) {
  char *line = compiler->source_line(compiler, file, number);
  const char *start = line + strspn(line, " \t");
  bool is_comment = *start == '/' || *start == '*';
  bool ends = !*start || (!is_comment && strpbrk(start, "{};"));
  free(line);
  return ends;
}

static bool is_silenced_for_function(const Compiler *compiler, const Location *place, FaultKind kind) {
  for (unsigned number = place->function_line; number; --number) {
    if (number < place->function_line && is_boundary(compiler, place->file, number)) break;
    if (line_says(compiler, place->file, number, "gpubounds-ignore-function", kind)) return true;
  }
  return false;
}

bool is_silenced(const Compiler *compiler, FaultKind kind, const Location *places) {
  FOR_EACH(place, places)
    if (line_says(compiler, place->file, place->line, "gpubounds-ignore", kind) ||
        line_says(compiler, place->file, place->line - 1, "gpubounds-ignore-next-line", kind) ||
        is_silenced_for_function(compiler, place, kind) || compiler->ignores(compiler, place))
      return true;
  return compiler->silenced_kinds >> kind & 1;
}
