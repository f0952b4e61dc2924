#include "ledger.h"

#include "common/abi.h"
#include "support/files.h"
#include "support/words.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The path of the file. Each entry is a mark, a path and a null.
#define LEDGER_VARIABLE "GPUBOUNDS_LEDGER"
enum { CHECKED_MARK = '+', UNCHECKED_MARK = '-' };

void open_ledger(void) { setenv(LEDGER_VARIABLE, format("%s/ledger", scratch_folder()), true); }

void enter_in_ledger(const char *path, bool is_checked) {
  const char *ledger = getenv(LEDGER_VARIABLE);
  if (!ledger) return;
  const char *whole = realpath(path, NULL);
  const char *entry = format("%c%s", is_checked ? CHECKED_MARK : UNCHECKED_MARK, whole ? whole : path);
  int file = open(ledger, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0 || write(file, entry, strlen(entry) + 1) < 0) err(EXIT_FAILURE, "cannot write %s", ledger);
  close(file);
}

void enter_if_unchecked_object(const char *path) {
  size_t size = 0;
  const char *bytes = getenv(LEDGER_VARIABLE) && has_suffix(path, ".o") ? read_file(path, &size) : NULL;
  static const char registers_kernel[] = "__cudaRegisterFunction";
  if (bytes && memmem(bytes, size, registers_kernel, sizeof registers_kernel) &&
      !memmem(bytes, size, RUNTIME_LIBRARY_NAME, strlen(RUNTIME_LIBRARY_NAME)))
    enter_in_ledger(path, false);
}

// The object of a listed source needs no line of its own.
static bool is_listed(Words unchecked, const char *path) {
  FOR_EACH(known, unchecked)
    if (has_suffix(path, ".o") && !has_suffix(*known, ".o") &&
        has_prefix(file_name_of(path), format("%s.", without_extension(file_name_of(*known)))))
      return true;
  return has_word(unchecked, path);
}

size_t summarize_ledger(void) {
  size_t size = 0;
  size_t checked = 0;
  const char *entries = read_file(getenv(LEDGER_VARIABLE), &size);
  Words unchecked = NULL;
  for (size_t at = 0; at < size; at += strlen(entries + at) + 1)
    if (entries[at] == CHECKED_MARK)
      ++checked;
    else if (!is_listed(unchecked, entries + at + 1))
      arrput(unchecked, entries + at + 1);
  if (checked || unchecked)
    warnx("%zu %s compiled checked, %td unchecked%s", checked, checked == 1 ? "file" : "files",
          arrlen(unchecked), unchecked ? ":" : "");
  FOR_EACH(path, unchecked) fprintf(stderr, "  %s\n", *path);
  return checked;
}
