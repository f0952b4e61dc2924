#include "changes.h"

#include "commands.h"
#include "support/process.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

// With `status`, a failure is the caller's to deal with.
static char *ask_git(const char *const *arguments, int *status) {
  Words command = NULL;
  int own_status = 0;
  ADD_WORDS(command, "git", "--literal-pathspecs");
  add_words(&command, arguments);
  char *output = output_of(command, status ? status : &own_status);
  size_t length = strlen(output);
  if (length && output[length - 1] == '\n') output[length - 1] = '\0';
  if (own_status)
    errx(EXIT_TROUBLE, "--diff cannot work, since `%s` failed: %s", quote_words(command), output);
  return output;
}

#define GIT(status, ...) ask_git((const char *[]){__VA_ARGS__, NULL}, status)

// What the revision's branch has gained since this one left it is no change of this one.
Changes changes_since(const char *revision) {
  if (!*revision || *revision == '-') errx(EXIT_TROUBLE, "--diff takes a revision, not '%s'", revision);
  Changes changes = {.top = GIT(NULL, "rev-parse", "--show-toplevel")};
  int status = 0;
  const char *ancestor = GIT(&status, "merge-base", revision, "HEAD");
  changes.base = status || strchr(ancestor, '\n') ? revision : ancestor;
  GIT(NULL, "diff", "--name-only", changes.base, "--");
  return changes;
}

// A hunk starts with "@@ -OLD +FIRST,COUNT @@". One that only deletes touches the lines on both sides of it.
static Range *lines_in(const char *patch) {
  Range *lines = NULL;
  for (const char *hunk = patch; (hunk = strstr(hunk, "\n@@ -")); ++hunk) {
    char *rest = NULL;
    int64_t first = strtol(strchr(hunk, '+'), &rest, 10);
    int64_t count = *rest == ',' ? strtol(rest + 1, NULL, 10) : 1;
    arrput(lines, ((Range){first, count ? first + count - 1 : first + 1}));
  }
  return lines;
}

static Range *changed_lines(const Changes *changes, const char *file) {
  Range *all = NULL;
  const char *path = realpath(file, NULL);
  int status = 0;
  if (!path || !has_prefix(path, format("%s/", changes->top))) return NULL;
  if (*GIT(&status, "ls-files", "--others", "--exclude-standard", "--", path) && !status) {
    arrput(all, RANGE_ALL);
    return all;
  }
  return lines_in(GIT(NULL, "diff", "--unified=0", "--inter-hunk-context=0", "--text", "--no-color",
                      "--no-ext-diff", "--no-textconv", changes->base, "--", path));
}

bool is_changed(Changes *changes, const char *file, int64_t line) {
  if (shgeti(changes->files, file) < 0) {
    Range *lines = changed_lines(changes, file);
    shput(changes->files, file, lines);
  }
  Range *lines = shget(changes->files, file);
  FOR_EACH(range, lines)
    if (range_contains(*range, range_of(line))) return true;
  return false;
}
