#include "suppressions.h"

#include "common/array.h"
#include "common/fault.h"
#include "record.h"

#include <string.h>

// A pattern of items over a sequence of elements. A star stands for any number of elements.
typedef struct {
  const void *pattern, *sequence;
  size_t items, elements;
  bool (*is_star)(const void *pattern, size_t item);
  bool (*fits)(const void *pattern, size_t item, const void *sequence, size_t element);
  bool may_end_early;
} Match;

// Only the last star ever has to give ground, so the time stays quadratic.
static bool matches(Match match) {
  size_t item = 0;
  size_t after_star = 0;
  size_t resume = 0;
  for (size_t element = 0; element < match.elements && !(match.may_end_early && item == match.items);) {
    if (item < match.items && match.is_star(match.pattern, item)) {
      after_star = ++item;
      resume = element;
    } else if (item < match.items && match.fits(match.pattern, item, match.sequence, element)) {
      ++item;
      ++element;
    } else if (after_star) {
      item = after_star;
      element = ++resume;
    } else {
      return false;
    }
  }
  while (item < match.items && match.is_star(match.pattern, item)) ++item;
  return item == match.items;
}

static bool is_asterisk(const void *glob, size_t at) { return ((const char *)glob)[at] == '*'; }

static bool character_fits(const void *glob, size_t item, const void *name, size_t at) {
  return ((const char *)glob)[item] == '?' || ((const char *)glob)[item] == ((const char *)name)[at];
}

// Unlike in fnmatch, brackets and backslashes are plain.
static bool glob_matches(const char *glob, const char *name) {
  if (!name) name = "???";
  return matches((Match){glob, name, strlen(glob), strlen(name), is_asterisk, character_fits, false});
}

static const char *file_name_of(const Json *frame) {
  const char *path = json_text_at(frame, "file");
  return path && strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static bool is_ellipsis(const void *patterns, size_t at) {
  return ((const FramePattern *)patterns)[at].kind == PATTERN_ANY_FRAMES;
}

static bool frame_fits(const void *patterns, size_t item, const void *stack, size_t at) {
  FramePattern pattern = ((const FramePattern *)patterns)[item];
  const Json *frame = json_object_array_get_idx(stack, at);
  if (pattern.kind != PATTERN_SOURCE)
    return glob_matches(pattern.glob,
                        json_text_at(frame, pattern.kind == PATTERN_FUNCTION ? "symbol" : "module"));
  return glob_matches(pattern.glob, file_name_of(frame)) &&
         (!pattern.line || pattern.line == json_number_at(frame, "line"));
}

bool frames_match(const Suppression *entry, const Json *stack) {
  return matches((Match){entry->frames, stack, arrlenu(entry->frames), json_length(stack), is_ellipsis,
                         frame_fits, true});
}

Suppression *find_suppression(Suppression *all, const Json *record) {
  Suppression *found = NULL;
  Json *stack = whole_stack(record);
  FaultKind kind = 0;
  while (kind < FAULT_KIND_COUNT && strcmp(fault_name(kind), json_text_at(record, "kind")) != 0) ++kind;
  FOR_EACH(entry, all) {
    if (found || !(entry->kinds >> kind & 1) ||
        (entry->access_size && entry->access_size != json_number_at(record, "size")))
      continue;
    if (frames_match(entry, stack)) found = entry;
  }
  json_object_put(stack);
  return found;
}

void print_suppression(FILE *out, const Json *record) {
  Json *stack = whole_stack(record);
  bool is_folding = false;
  fprintf(out, "{\n   <insert_a_suppression_name_here>\n   gpubounds:%s\n", json_text_at(record, "kind"));
  FOR_ELEMENTS(frame, stack) {
    const char *symbol = json_text_at(frame, "symbol");
    // The names inside a template library change with every version of it.
    bool is_folded = json_at(frame, "library") && frame_index + 1 < json_length(stack);
    if (!is_folded)
      fprintf(out, "   fun:%s\n", symbol && !strpbrk(symbol, "\r\n") ? symbol : "*");
    else if (!is_folding)
      fputs("   ...\n", out);
    is_folding = is_folded;
  }
  fputs(json_length(stack) ? "}\n" : "   fun:*\n}\n", out);
  json_object_put(stack);
}
