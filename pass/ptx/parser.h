// Splits the text of inline PTX into statements, as LLVM spells it: `$N` or `${N}` is an operand of the call.
// It only follows the syntax of the PTX ISA, and gives no meaning to anything. Any text is accepted.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// A part of the program's text, with no blanks at its ends.
typedef struct {
  const char *start, *end;
} PtxText;

typedef enum { PTX_INSTRUCTION, PTX_DIRECTIVE, PTX_LABEL, PTX_OPEN_SCOPE, PTX_CLOSE_SCOPE } PtxKind;

typedef struct {
  PtxKind kind;
  PtxText whole; // Without its semicolon or colon.
  PtxText guard; // What follows the `@`.
  PtxText opcode;
  PtxText *operands;
} PtxStatement;

typedef struct {
  char *text; // A copy of the source, with each character in its place, but with blanks for comments.
  PtxStatement *statements;
} PtxProgram;

PtxProgram ptx_parse(const char *source);
void ptx_destroy(PtxProgram *program);

// Takes the next name, number or punctuation mark off the front of `text`. It is empty at the end.
PtxText ptx_next_token(PtxText *text);
// Returns a new array of the parts between commas. Brackets or braces around the whole are taken off.
PtxText *ptx_split(PtxText list);

static inline bool ptx_is_empty(PtxText text) { return text.start == text.end; }
bool ptx_equal(PtxText a, PtxText b);
bool ptx_is(PtxText text, const char *word);
// Whether an opcode starts with these dotted parts, and whether it has them anywhere after its first.
bool ptx_starts_with(PtxText opcode, const char *parts);
bool ptx_has(PtxText opcode, const char *parts);
