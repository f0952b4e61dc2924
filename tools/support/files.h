// Paths and whole files.
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool exists(const char *path);
char *folder_of(const char *path);
const char *file_name_of(const char *path);
char *without_extension(const char *path);
// `path` as seen from `folder`, which may be null.
const char *path_from(const char *folder, const char *path);
// An array of the file and a null after it, or null with errno set. `size` may be null.
char *read_file(const char *path, size_t *size);
// A new folder that is removed, with all in it, when the command ends or is interrupted.
const char *scratch_folder(void);
