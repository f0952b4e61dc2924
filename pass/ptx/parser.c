#include "parser.h"

#include "common/array.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static size_t length_of(PtxText text) { return text.end - text.start; }

bool ptx_equal(PtxText a, PtxText b) {
  return length_of(a) == length_of(b) && (ptx_is_empty(a) || !memcmp(a.start, b.start, length_of(a)));
}
bool ptx_is(PtxText text, const char *word) { return ptx_equal(text, (PtxText){word, strchr(word, '\0')}); }

bool ptx_starts_with(PtxText opcode, const char *parts) {
  size_t length = strlen(parts);
  return length <= length_of(opcode) && !memcmp(opcode.start, parts, length) &&
         (length == length_of(opcode) || opcode.start[length] == '.' || opcode.start[length] == ':');
}

bool ptx_has(PtxText opcode, const char *parts) {
  for (const char *at = opcode.start; at < opcode.end; ++at)
    if (*at == '.' && ptx_starts_with((PtxText){at + 1, opcode.end}, parts)) return true;
  return false;
}

static PtxText trim(PtxText text) {
  while (text.start < text.end && isspace((unsigned char)*text.start)) ++text.start;
  while (text.start < text.end && isspace((unsigned char)text.end[-1])) --text.end;
  return text;
}

// Zero if no name goes on at `at`.
static size_t name_part_length(const char *at) {
  if (at[0] == '$' && at[1] == '{' && strchr(at, '}')) return strchr(at, '}') + 1 - at;
  if (at[0] == ':' && at[1] == ':') return 2;
  return isalnum((unsigned char)*at) || (*at && strchr("_.%$", *at));
}

PtxText ptx_next_token(PtxText *text) {
  *text = trim(*text);
  PtxText token = {text->start, text->start};
  while (token.end < text->end && name_part_length(token.end)) token.end += name_part_length(token.end);
  if (token.end == token.start) ++token.end;
  text->start = token.end = token.end < text->end ? token.end : text->end;
  return token;
}

static int nesting_change(PtxText token) {
  return length_of(token) != 1 ? 0 : strchr("[{(", *token.start) ? 1 : strchr("]})", *token.start) ? -1 : 0;
}

static PtxText *split_at_commas(PtxText list) {
  PtxText *parts = NULL;
  const char *start = list.start;
  int depth = 0;
  for (PtxText token; !ptx_is_empty(token = ptx_next_token(&list));) {
    depth += nesting_change(token);
    if (depth || !ptx_is(token, ",")) continue;
    arrput(parts, trim((PtxText){start, token.start}));
    start = token.end;
  }
  PtxText last = trim((PtxText){start, list.end});
  if (!ptx_is_empty(last)) arrput(parts, last);
  return parts;
}

PtxText *ptx_split(PtxText list) {
  bool is_enclosed = length_of(list) > 1 && strchr("[{", *list.start) && strchr("]}", list.end[-1]);
  return split_at_commas((PtxText){list.start + is_enclosed, list.end - is_enclosed});
}

static char *blank_until(char *at, const char *end) {
  char *found = strstr(at + 1, end);
  char *after = found ? found + strlen(end) : strchr(at, '\0');
  memset(at, ' ', after - at);
  return after;
}

// LLVM spells the source's braces and bars as `$(`, `$)` and `$|`.
static void normalise(char *at) {
  while (*at) {
    if (at[0] == '/' && at[1] == '/') {
      at = blank_until(at, "\n");
    } else if (at[0] == '/' && at[1] == '*') {
      *at = ' ';
      at = blank_until(at + 1, "*/");
    } else if (at[0] == '"') {
      at = blank_until(at, "\"");
    } else if (at[0] == '$' && at[1] && strchr("()|", at[1])) {
      *at++ = ' ';
      *at = (char)(*at == '(' ? '{' : *at == ')' ? '}' : '|');
    } else {
      at += 1 + (at[0] == '$' && at[1] == '$');
    }
  }
}

// Blanks may stand between the parts of an opcode.
static PtxText take_opcode(PtxText *rest) {
  PtxText opcode = ptx_next_token(rest);
  while (!ptx_is_empty(*rest = trim(*rest)) && *rest->start == '.') opcode.end = ptx_next_token(rest).end;
  return opcode;
}

static PtxStatement read_instruction(PtxText whole) {
  PtxStatement statement = {.kind = *whole.start == '.' ? PTX_DIRECTIVE : PTX_INSTRUCTION, .whole = whole};
  if (*whole.start == '@') {
    ++whole.start;
    statement.guard = ptx_next_token(&whole);
    if (ptx_is(statement.guard, "!")) statement.guard.end = ptx_next_token(&whole).end;
  }
  statement.opcode = take_opcode(&whole);
  statement.operands = split_at_commas(whole);
  return statement;
}

// `first` has been taken off `rest`.
static PtxStatement read_statement(PtxText first, PtxText *rest) {
  if (ptx_is(first, "{") || ptx_is(first, "}"))
    return (PtxStatement){.kind = *first.start == '{' ? PTX_OPEN_SCOPE : PTX_CLOSE_SCOPE, .whole = first};
  PtxText after = *rest;
  if (ptx_is(ptx_next_token(&after), ":")) {
    *rest = after;
    return (PtxStatement){.kind = PTX_LABEL, .whole = first};
  }
  // These two end with their line.
  bool is_line = ptx_is(first, ".loc") || ptx_is(first, ".file");
  rest->start = first.end + strcspn(first.end, is_line ? "\n" : ";");
  if (rest->start > rest->end) rest->start = rest->end;
  return read_instruction(trim((PtxText){first.start, rest->start}));
}

PtxProgram ptx_parse(const char *source) {
  PtxProgram program = {.text = strdup(source)};
  if (!program.text) abort();
  normalise(program.text);
  PtxText rest = {program.text, strchr(program.text, '\0')};
  for (PtxText first; !ptx_is_empty(first = ptx_next_token(&rest));)
    if (!ptx_is(first, ";")) arrput(program.statements, read_statement(first, &rest));
  return program;
}

void ptx_destroy(PtxProgram *program) {
  FOR_EACH(statement, program->statements) arrfree(statement->operands);
  arrfree(program->statements);
  free(program->text);
}
