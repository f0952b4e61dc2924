// The compiles that `gpubounds check` runs, from files and flags or from a compilation database.
#pragma once

#include "support/words.h"

typedef struct {
  const char *source;  // As it is shown to the user.
  const char *folder;  // Where the command runs; null for this process's own.
  Words command;       // Clang, for the device code of one architecture.
  const char *problem; // Why the file cannot be checked, or null.
} Job;

// Both return arrays. The flags may be Clang's or nvcc's.
Job *jobs_for_files(Words files, Words flags);
// With `files`, it keeps the entries that those can affect.
Job *jobs_from_database(const char *build_folder, Words files);
