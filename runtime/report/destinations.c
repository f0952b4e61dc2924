#include "destinations.h"

#include "common/array.h"
#include "options.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The options that the first checked process had. A process that it starts inherits them, and so its paths.
#define INHERITED_VARIABLE "GPUBOUNDS_OPTIONS_IN_USE"

static int log_file = STDERR_FILENO;
static bool is_child;
static char *witness_path;
static bool has_shown_checks, has_shown_error;
static char *folder; // The program may change its own.

int log_descriptor(void) { return log_file; }
void become_child(void) { is_child = true; }

long process_rank(void) {
  static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"};
  for (size_t i = 0; i < sizeof names / sizeof *names; ++i) {
    const char *rank = getenv(names[i]);
    if (rank) return strtol(rank, NULL, 10);
  }
  return -1;
}

// Returns the rest of the pattern.
static const char *expand_one(FILE *out, const char *at) {
  char host[HOST_NAME_MAX + 1] = "";
  const char *end = !strncmp(at, "%q{", 3) ? strchr(at, '}') : NULL;
  if (end) {
    char *name = strndup(at + 3, end - at - 3);
    const char *value = getenv(name);
    fputs(value ? value : "", out);
    free(name);
    return end + 1;
  }
  switch (*at == '%' ? at[1] : '\0') {
  case 'p': fprintf(out, "%d", getpid()); break;
  case 'r': fprintf(out, "%ld", process_rank() < 0 ? 0 : process_rank()); break;
  case 'h': fputs(gethostname(host, sizeof host - 1) ? "" : host, out); break;
  case '%': fputc('%', out); break;
  default: fputc(*at, out); return at + 1;
  }
  return at + 2;
}

static bool is_device(const char *path) {
  struct stat status;
  return !stat(path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

// Where a pattern would give several processes one file, the rank or the process is added to it.
static char *expand(const char *pattern, bool may_share_with_parent) {
  char *path = NULL;
  size_t length = 0;
  FILE *out = open_memstream(&path, &length);
  if (!out) abort();
  if (*pattern != '/' && folder) fprintf(out, "%s/", folder);
  for (const char *at = pattern; *at;) at = expand_one(out, at);
  bool is_own = strstr(pattern, "%p") || is_device(pattern);
  if (!is_own && process_rank() >= 0 && !strstr(pattern, "%r") && !strstr(pattern, "%q"))
    fprintf(out, ".%ld", process_rank());
  if (!is_own && is_child && !may_share_with_parent) fprintf(out, ".%d", getpid());
  fclose(out);
  return path;
}

static bool complain(const char *path) {
  fprintf(stderr, "gpubounds: cannot write %s: %s\n", path, strerror(errno));
  return false;
}

void bear_witness(WitnessMark mark) {
  bool *is_shown = mark == WITNESS_CHECKED ? &has_shown_checks : &has_shown_error;
  int file = witness_path && !*is_shown ? open(witness_path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
  *is_shown = true;
  if (file >= 0 && (write(file, &(char){(char)mark}, 1) < 0 || close(file))) complain(witness_path);
}

bool has_checked_code(void) { return has_shown_checks; }

static bool write_one(char **patterns, Json *(*make)(Findings), Findings findings) {
  if (!patterns || (!findings.is_complete && is_device(arrlast(patterns)))) return true;
  char *path = expand(arrlast(patterns), false);
  Json *document = make(findings);
  bool is_written = write_document(path, document) || complain(path);
  json_object_put(document);
  free(path);
  return is_written;
}

bool write_documents(Findings findings) {
  if (is_child && !json_length(findings.records)) return true;
  bool has_json = write_one(options.json, json_document, findings);
  return write_one(options.sarif, sarif_document, findings) && has_json;
}

void write_to_log(const char *text, size_t length) {
  while (length) {
    ssize_t written = write(log_file, text, length);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0 && log_file == STDERR_FILENO) return;
    if (written < 0)
      log_file = STDERR_FILENO;
    else
      text += written, length -= written;
  }
}

static bool open_log(const char *pattern, bool appends) {
  if (!strcmp(pattern, "stdout") || !strcmp(pattern, "stderr")) {
    log_file = strcmp(pattern, "stdout") ? STDERR_FILENO : STDOUT_FILENO;
    return true;
  }
  char *path = expand(pattern, true);
  log_file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (appends ? 0 : O_TRUNC), DEFFILEMODE);
  bool is_open = log_file >= 0 || complain(path);
  free(path);
  return is_open;
}

bool open_destinations(void) {
  const char *given = getenv("GPUBOUNDS_OPTIONS");
  const char *inherited = getenv(INHERITED_VARIABLE);
  const char *witness = getenv(WITNESS_VARIABLE);
  witness_path = witness ? strdup(witness) : NULL;
  if (!options.log_path && !options.json && !options.sarif) return true;
  folder = getcwd(NULL, 0);
  is_child = given && inherited && !strcmp(given, inherited);
  if (given) setenv(INHERITED_VARIABLE, given, true);
  return !options.log_path || open_log(arrlast(options.log_path), is_child || witness);
}
