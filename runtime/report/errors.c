#include "errors.h"

#include "common/array.h"
#include "destinations.h"
#include "options.h"
#include "record.h"
#include "suppressions.h"
#include "text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static Findings findings;
static size_t saved_count;
static Suppression *suppressions;
static struct {
  size_t key;
  bool value;
} *seen;

// Text that is composed whole and then written at once.
typedef struct {
  TextStyle style;
  char *text;
  size_t length;
} Page;

static FILE *open_page(Page *page) {
  page->style = (TextStyle){open_memstream(&page->text, &page->length), wants_colour(log_descriptor()),
                            options.full_stacks};
  if (!page->style.out) abort();
  return page->style.out;
}

static void print_page(Page *page) {
  fclose(page->style.out);
  write_to_log(page->text, page->length);
  free(page->text);
}

static Findings current_findings(bool is_complete) {
  if (!findings.records) findings.records = json_object_new_array();
  findings.is_complete = is_complete;
  return findings;
}

bool start_reporting(void) {
  if (!parse_options(getenv("GPUBOUNDS_OPTIONS"), stderr)) return false;
  FOR_EACH(path, options.suppressions)
    if (!load_suppressions(*path, &suppressions)) return false;
  return open_destinations() && write_documents(current_findings(false));
}

static bool remember(uint64_t first, uint64_t second, uint64_t third) {
  size_t key = stbds_hash_bytes((uint64_t[]){first, second, third}, 3 * sizeof(uint64_t), 0);
  bool is_new = !hmget(seen, key);
  hmput(seen, key, true);
  return is_new;
}

// The read and the write of `a[i] += x` are one fault, but those of `a[i] = b[i]` are two.
static bool is_repeat(const Error *error, const Json *record) {
  if (error->kind == FAULT_LEAK) return false;
  bool is_new_direction = remember(place_hash(record), 0, error->flags & SITE_WRITES);
  bool is_new_object = remember(place_hash(record), 1, error->object.base);
  return !is_new_direction || !is_new_object;
}

void save_documents(void) {
  if (saved_count != error_count()) write_documents(current_findings(false));
  saved_count = error_count();
}

static void publish(Json *record) {
  enum { ALWAYS_SAVED = 16 };
  bear_witness(WITNESS_ERROR);
  if (process_rank() >= 0)
    json_append(json_put(record, "ranks", json_object_new_array()), json_object_new_int64(process_rank()));
  json_append(current_findings(false).records, json_object_get(record));
  Page page;
  FILE *out = open_page(&page);
  render_record(page.style, record);
  if (options.gen_suppressions) print_suppression(out, record);
  print_page(&page);
  // Ever more seldom, which keeps the time linear.
  size_t count = json_length(findings.records);
  if (count <= ALWAYS_SAVED || !(count & (count - 1))) save_documents();
  if (!options.halt_on_error) return;
  finish_reporting();
  fflush(NULL);
  _exit((int)options.exitcode);
}

void report_error(Error *error) {
  Json *record = record_of(error);
  Suppression *suppression = find_suppression(suppressions, record);
  if (suppression)
    ++suppression->uses;
  else if (!is_repeat(error, record))
    publish(record);
  json_object_put(record);
  frames_free(error->frames);
}

static uint32_t access_kinds(const Suppression *entry) {
  const uint32_t others =
      1 << FAULT_INVALID_FREE | 1 << FAULT_DOUBLE_FREE | 1 << FAULT_LEAK | 1 << FAULT_API_ERROR;
  return entry->kinds & ~others;
}

bool any_access_is_suppressed(void) {
  FOR_EACH(entry, suppressions)
    if (access_kinds(entry)) return true;
  return false;
}

// With a null stack, all apply.
static Excuse *excuses_for(const Json *stack) {
  Excuse *excuses = NULL;
  FOR_EACH(entry, suppressions)
    if (access_kinds(entry) && (!stack || frames_match(entry, stack)))
      arrput(excuses, ((Excuse){access_kinds(entry), entry->access_size}));
  return excuses;
}

Excuse *all_excuses(void) { return excuses_for(NULL); }

Excuse *excuses_at(const SourceFrame *access, const Trace *launch) {
  Json *stack = stack_of_access(access, launch);
  Excuse *excuses = excuses_for(stack);
  json_object_put(stack);
  return excuses;
}

void report_note(const char *format, ...) {
  Page page;
  FILE *out = open_page(&page);
  va_list arguments;
  va_start(arguments, format);
  fputs(REPORT_PREFIX, out);
  vfprintf(out, format, arguments);
  fputc('\n', out);
  va_end(arguments);
  print_page(&page);
}

void report_frames(const char *title, const Frame *frames) {
  Page page;
  Json *stack = stack_of(frames);
  open_page(&page);
  render_stack(page.style, title, stack);
  print_page(&page);
  json_object_put(stack);
}

void count_unreported_error(void) {
  bear_witness(WITNESS_ERROR);
  ++findings.unrecorded;
}

unsigned error_count(void) { return json_length(findings.records) + findings.unrecorded; }

void finish_reporting(void) {
  Page page;
  FILE *out = open_page(&page);
  FOR_EACH(entry, options.print_suppressions || options.summary ? suppressions : NULL)
    if (entry->uses)
      fprintf(out, REPORT_PREFIX "Suppressed %u by %s (%s:%u)\n", entry->uses, entry->name, entry->file,
              entry->line);
  if (error_count() || options.summary) render_totals(out, findings.records, findings.unrecorded);
  print_page(&page);
  write_documents(current_findings(true));
  saved_count = error_count();
}

void forget_errors(void) {
  hmfree(seen);
  json_object_put(findings.records);
  findings = (Findings){0};
  saved_count = 0;
  FOR_EACH(entry, suppressions) entry->uses = 0;
  become_child();
}
