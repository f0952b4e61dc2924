// The lines of the working tree that differ from a revision, as git sees them.
#pragma once

#include "common/range.h"

typedef struct {
  const char *top; // Of the working tree.
  const char *base;
  struct {
    const char *key;
    Range *value;
  } *files;
} Changes;

// Ends the command if git does not know the revision.
Changes changes_since(const char *revision);
bool is_changed(Changes *changes, const char *file, int64_t line);
