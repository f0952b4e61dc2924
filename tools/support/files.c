#include "files.h"

#include "commands.h"
#include "words.h"

#include <err.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *scratch;

bool exists(const char *path) { return !access(path, F_OK); }

char *folder_of(const char *path) { return dirname(format("%s", path)); }

const char *file_name_of(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

char *without_extension(const char *path) {
  const char *dot = strrchr(file_name_of(path), '.');
  return format("%.*s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path);
}

const char *path_from(const char *folder, const char *path) {
  return folder && *path != '/' ? format("%s/%s", folder, path) : path;
}

char *read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "re");
  if (!file) return NULL;
  char *text = NULL;
  while (!feof(file) && !ferror(file)) {
    size_t length = arrlenu(text);
    length += fread(arraddnptr(text, BUFSIZ), 1, BUFSIZ, file);
    arrsetlen(text, length);
  }
  bool has_failed = ferror(file);
  fclose(file);
  if (size) *size = arrlenu(text);
  arrput(text, 0);
  return has_failed ? NULL : text;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

static void remove_scratch(void) { nftw(scratch, remove_entry, FOPEN_MAX, FTW_DEPTH | FTW_PHYS); }

const char *scratch_folder(void) {
  if (scratch) return scratch;
  const char *folder = getenv("TMPDIR");
  scratch = format("%s/gpubounds-XXXXXX", folder && *folder == '/' ? folder : P_tmpdir);
  if (!mkdtemp(scratch)) err(EXIT_TROUBLE, "cannot create %s", scratch);
  (void)atexit(remove_scratch);
  return scratch;
}
