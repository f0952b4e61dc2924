#include "respelling.h"

#include "common/array.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const char *at;
  size_t removed;
  const char *added;
} Edit;

static size_t length_of(Span span) { return span.end - span.start; }

static bool is(Span token, const char *text) {
  return *token.start == *text && length_of(token) == strlen(text) &&
         !memcmp(token.start, text, strlen(text));
}

static void add_edit(Edit **edits, const char *at, size_t removed, const char *added) {
  arrput(*edits, ((Edit){at, removed, added}));
}

static bool has_split_bracket(const char *text, const char *shift) {
  for (const char *at = text; (at = strstr(at, shift)); ++at) {
    size_t gap = strspn(at + 2, " \t\n\v\f\r");
    if (gap && at[2 + gap] == *shift) return true;
  }
  return false;
}

// Eigen's and PyTorch's code for nvcc relies on its front end, which checks less, and their code for Clang
// does the same work.
static bool must_see_clang(Span text) {
  return (strstr(text.start, "__CUDA__") || strstr(text.start, "__NVCC__")) &&
         (strstr(text.start, "file is part of Eigen") || strstr(text.start, "namespace c10"));
}

bool may_need_respelling(Span text) {
  return strstr(text.start, "asm") || strstr(text.start, "unroll") || strstr(text.start, "__shared__") ||
         must_see_clang(text) || has_split_bracket(text.start, "<<") || has_split_bracket(text.start, ">>") ||
         strlen(text.start) < length_of(text); // The searches stop at a null.
}

static void join_launch_brackets(const Span *tokens, size_t count, Edit **edits) {
  bool is_in_launch = false;
  for (const Span *at = tokens + 1; at + 2 < tokens + count; ++at) {
    bool opens = is(*at, "<<") && is(at[1], "<") && !is(at[-1], "operator");
    bool closes = is_in_launch && is(*at, ">>") && is(at[1], ">") && is(at[2], "(");
    if (opens || closes) {
      add_edit(edits, at->end, 0, opens ? "<" : ">");
      add_edit(edits, at[1].start, 1, "");
    }
    if (opens || (is(*at, "<<<") && !is(at[-1], "operator"))) is_in_launch = true;
    if (closes || is(*at, ";") || (is(*at, ">>>") && is(at[1], "("))) is_in_launch = false;
  }
}

static void escape_register_names(Span token, Edit **edits) {
  if (token.end[-1] != '"') return;
  for (const char *at = token.start; at + 2 < token.end; at += *at == '%' ? 2 : 1)
    if (*at == '%' && isalpha((unsigned char)at[1]) && isalpha((unsigned char)at[2]))
      add_edit(edits, at, 0, "%");
}

static bool is_asm(Span token) { return is(token, "asm") || is(token, "__asm") || is(token, "__asm__"); }

// `open` follows the word asm.
static void mend_assembly(const Span *open, const Span *end, Edit **edits) {
  while (open < end && memmem(open->start, length_of(*open), "volatile", strlen("volatile"))) ++open;
  if (open == end || !is(*open, "(")) return;
  bool is_in_operands = false;
  int depth = 1;
  for (const Span *at = open + 1; depth && at + 2 < end && !is(*at, ";"); ++at) {
    depth += is(*at, "(") - is(*at, ")");
    if (depth != 1) continue;
    if (is_in_operands && is(*at, ")") && *at[1].start == '"' && is(at[2], "("))
      add_edit(edits, at->end, 0, ",");
    if (is_in_operands || *at->start != ':') continue;
    is_in_operands = true; // Only a statement with operands treats % specially.
    for (const Span *token = open; token < at; ++token) escape_register_names(*token, edits);
  }
}

// In a function, Clang refuses the __device__ that may stand beside __shared__.
static void drop_device_beside_shared(const Span *tokens, size_t count, Edit **edits) {
  for (const Span *at = tokens + 1; at + 1 < tokens + count; ++at)
    if (is(*at, "__device__") && (is(at[-1], "__shared__") || is(at[1], "__shared__")))
      add_edit(edits, at->start, length_of(*at), "          ");
}

// Undoes nvcc_identity.h for one file.
static void show_clang(const Span *tokens, size_t count, Edit **edits) {
  for (const Span *at = tokens; at < tokens + count; ++at) {
    if (is(*at, "__CUDA__")) add_edit(edits, at->start, length_of(*at), "__clang__");
    if (is(*at, "__NVCC__")) add_edit(edits, at->start, length_of(*at), "__NO_NVCC__");
  }
}

static bool is_unroll_pragma(const Span *at, const Span *end) {
  return end - at > 2 && is(*at, "#") && is(at[1], "pragma") && is(at[2], "unroll");
}

// Any other name may be a macro for a loop.
static bool is_certainly_no_loop(const Span *at, const Span *end) {
  static const char *const starts[] = {"{",    "}",   "if",       "switch", "return", "const",
                                       "auto", "int", "unsigned", "float",  "double", "__syncthreads"};
  if (end - at < 2) return false;
  for (size_t i = 0; i < sizeof starts / sizeof *starts; ++i)
    if (is(*at, starts[i])) return true;
  return is_unroll_pragma(at, end) || (is(at[1], "[") && !is(*at, "[")) || is(at[1], "=") || is(at[1], "+=");
}

static const Span *first_of_next_line(const Span *at, const Span *end) {
  const char *line_end = strchrnul(at->end, '\n');
  while (at < end && at->start < line_end) ++at;
  return at;
}

// nvcc ignores the pragma unless a loop follows. Clang ignores one that it does not know.
static void drop_stray_unroll(const Span *unroll, const Span *end, Edit **edits) {
  if (is_certainly_no_loop(first_of_next_line(unroll, end), end)) add_edit(edits, unroll->start, 1, "_");
}

static bool starts_macro_body(const Span *at, const Span *first) {
  return at - first >= 3 && is(at[-3], "#") && is(at[-2], "define");
}

// nvcc reads its preprocessor's output again, so a macro can expand to a directive.
static void use_pragma_operator(const Span *hash, const Span *end, Edit **edits) {
  add_edit(edits, hash->start, hash[1].end - hash->start, "_Pragma(\"");
  add_edit(edits, first_of_next_line(hash + 2, end)[-1].end, 0, "\")");
}

static int by_place(const void *left, const void *right) {
  const char *first = ((const Edit *)left)->at;
  const char *second = ((const Edit *)right)->at;
  return (first > second) - (first < second);
}

static char *apply(Edit *edits, Span text, size_t *length) {
  char *changed = NULL;
  FILE *out = open_memstream(&changed, length);
  if (!out) abort();
  qsort(edits, arrlenu(edits), sizeof *edits, by_place);
  FOR_EACH(edit, edits) {
    fwrite(text.start, 1, edit->at - text.start, out);
    fputs(edit->added, out);
    text.start = edit->at + edit->removed;
  }
  fwrite(text.start, 1, length_of(text), out);
  fclose(out);
  return changed;
}

char *respell(Span text, const Span *tokens, size_t count, size_t *length) {
  if (!count) return NULL;
  Edit *edits = NULL;
  join_launch_brackets(tokens, count, &edits);
  drop_device_beside_shared(tokens, count, &edits);
  if (must_see_clang(text)) show_clang(tokens, count, &edits);
  for (const Span *at = tokens, *end = tokens + count; at < end; ++at) {
    if (is_asm(*at)) mend_assembly(at + 1, end, &edits);
    if (!is_unroll_pragma(at, end)) continue;
    if (starts_macro_body(at, tokens))
      use_pragma_operator(at, end, &edits);
    else
      drop_stray_unroll(at + 2, end, &edits);
  }
  char *changed = edits ? apply(edits, text, length) : NULL;
  arrfree(edits);
  return changed;
}
