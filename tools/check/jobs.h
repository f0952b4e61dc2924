// The compiles that `gpubounds check` runs, from files and flags or from a compilation database.
#pragma once

#include "support/words.h"

typedef enum { FOR_DEVICE, FOR_HOST, SIDE_COUNT } Side;

typedef struct {
  const char *source;         // As it is shown to the user.
  const char *folder;         // Where the command runs; null for this process's own.
  Words commands[SIDE_COUNT]; // Null for a side that the build does not compile.
  const char *problem;        // Why the file cannot be checked, or null.
} Job;

// Both return arrays. The flags may be Clang's or nvcc's.
Job *jobs_for_files(Words files, Words flags);
// With `files`, it keeps the entries that those can affect.
Job *jobs_from_database(const char *build_folder, Words files);
