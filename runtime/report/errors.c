#include "errors.h"

#include "common/array.h"
#include "text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct Totals {
  unsigned errors;
  uint64_t leaked_bytes, leaked_blocks;
  struct {
    size_t key;
    bool value;
  } *seen;
} totals;

// One write for a whole report, so that other processes' output cannot come between its lines.
static void emit(const char *text, size_t length) {
  while (length) {
    ssize_t written = write(STDERR_FILENO, text, length);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return;
    text += written;
    length -= written;
  }
}

static size_t mix(size_t hash, uint64_t value) { return stbds_hash_bytes(&value, sizeof value, hash); }
static size_t mix_text(size_t hash, char *text) { return text ? stbds_hash_string(text, hash) : hash; }

// The instances of a template are one place. On the host, so are all paths that lead to a line.
static size_t hash_of_place(const Error *error) {
  size_t hash = mix(error->kind, error->result);
  bool has_own_line = false;
  FOR_EACH(frame, error->frames) {
    hash = mix(mix_text(hash, frame->file),
               frame->file ? (uint64_t)frame->line << 32 | frame->column : frame->offset);
    has_own_line |= frame->file && !frame->is_library;
    if (has_own_line && !error->is_on_device) break;
  }
  // A fault that lies wholly inside a library is told apart by who called it.
  return has_own_line ? hash : mix(hash, (uintptr_t)error->launch);
}

static bool remember(size_t key) {
  bool is_new = !hmget(totals.seen, key);
  hmput(totals.seen, key, true);
  return is_new;
}

// The read and the write of `a[i] += x` are one fault, but those of `a[i] = b[i]` are two.
static bool is_repeat(const Error *error) {
  if (error->kind == FAULT_LEAK) return false;
  size_t place = hash_of_place(error);
  bool is_new_direction = remember(mix(place, error->flags & SITE_WRITES));
  bool is_new_object = remember(mix(place + 1, error->object.base));
  return !is_new_direction || !is_new_object;
}

void report_error(Error *error) {
  char *text = NULL;
  size_t length = 0;
  if (!is_repeat(error)) {
    ++totals.errors;
    totals.leaked_bytes += error->kind == FAULT_LEAK ? error->size : 0;
    totals.leaked_blocks += error->kind == FAULT_LEAK ? error->count : 0;
    FILE *out = open_memstream(&text, &length);
    if (!out) abort();
    render_error(out, error);
    fputs("=========\n", out);
    fclose(out);
    emit(text, length);
  }
  free(text);
  frames_free(error->frames);
}

void report_note(const char *format, ...) {
  char text[1024] = REPORT_PREFIX;
  size_t length = strlen(text);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text + length, sizeof text - length - 1, format, arguments);
  va_end(arguments);
  length = strlen(text);
  text[length] = '\n';
  emit(text, length + 1);
}

void count_unreported_error(void) { ++totals.errors; }
unsigned error_count(void) { return totals.errors; }

void report_summary(void) {
  if (totals.leaked_blocks)
    report_note("LEAK SUMMARY: %" PRIu64 " bytes leaked in %" PRIu64 " allocations", totals.leaked_bytes,
                totals.leaked_blocks);
  report_note("ERROR SUMMARY: %u error%s", totals.errors, totals.errors == 1 ? "" : "s");
}

void forget_errors(void) {
  hmfree(totals.seen);
  totals = (struct Totals){0};
}
