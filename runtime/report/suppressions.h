// Suppressions in Valgrind's format.
#pragma once

#include "json.h"

#include <stdio.h>

typedef enum { PATTERN_FUNCTION, PATTERN_MODULE, PATTERN_SOURCE, PATTERN_ANY_FRAMES } PatternKind;

typedef struct {
  PatternKind kind;
  char *glob;
  long line; // Zero matches any.
} FramePattern;

typedef struct {
  char *name, *file;
  unsigned line;
  uint32_t kinds;       // One bit for each FaultKind.
  int64_t access_size;  // Zero matches any.
  FramePattern *frames; // An array.
  unsigned uses;
} Suppression;

// Adds the file's entries that can apply to gpubounds to an array. Explains a mistake on `messages`, by
// `name` and line, and then returns false.
bool parse_suppressions(FILE *file, const char *name, Suppression **all, FILE *messages);
// The same for the file at `path`, with messages on stderr.
bool load_suppressions(const char *path, Suppression **all);
void free_suppressions(Suppression *all);

// Whether the entry's frames match a whole_stack.
bool frames_match(const Suppression *entry, const Json *stack);
// The first that matches, or null.
Suppression *find_suppression(Suppression *all, const Json *record);

// Prints an entry that matches the record.
void print_suppression(FILE *out, const Json *record);
