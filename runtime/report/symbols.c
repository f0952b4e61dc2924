#include "symbols.h"

#include "common/array.h"

#include <backtrace.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

char *demangle(const char *name) {
  char *plain = strncmp(name, "_Z", 2) ? NULL : __cxa_demangle(name, NULL, NULL, NULL);
  return plain ? plain : strdup(name);
}

// Drops what stands between brackets of one kind, which is most of a name from a template library.
static void elide(char *name, char open, char close) {
  char *end = name;
  int depth = 0;
  for (const char *at = name; *at; ++at) {
    bool is_operator = end - name >= 8 && !strncmp(end - 8, "operator", 8);
    if (*at == close && depth) --depth;
    if (!depth) *end++ = *at;
    if (*at == open && !is_operator) ++depth;
  }
  *end = '\0';
}

char *short_name(const char *mangled) {
  enum { NAME_LIMIT = 64 };
  char *name = demangle(mangled);
  if (strlen(name) > NAME_LIMIT) elide(name, '<', '>');
  if (strlen(name) > NAME_LIMIT) elide(name, '(', ')');
  size_t length = strlen(name);
  if (length > NAME_LIMIT) {
    memmove(name, name + length - NAME_LIMIT, NAME_LIMIT + 1);
    memset(name, '.', strlen("..."));
  }
  return name;
}

static void ignore_problem(void *data, const char *message, int number) {
  (void)data, (void)message, (void)number;
}

// Debug information does not say which headers were the system's.
static bool is_library_header(const char *file) {
  return strstr(file, "/include/") && (strstr(file, "/usr/") == file || strstr(file, "/cuda") ||
                                       strstr(file, "/include/c++/") || strstr(file, "/cccl/"));
}

static int add_line(void *data, uintptr_t address, const char *file, int line, const char *function) {
  Frame **frames = data;
  (void)address;
  // libbacktrace puts the compiler's working folder before a path that is absolute already.
  if (file && strstr(file, "//") && access(file, F_OK)) file = strstr(file, "//") + 1;
  if (file)
    arrput(*frames, ((Frame){.function = function ? strdup(function) : NULL,
                             .file = strdup(file),
                             .line = line,
                             .is_library = is_library_header(file)}));
  return 0;
}

static void set_symbol(void *data, uintptr_t address, const char *name, uintptr_t start, uintptr_t size) {
  (void)address, (void)start, (void)size;
  ((Frame *)data)->function = name ? strdup(name) : NULL;
}

// A new array of the frames at one address, inlined ones included. Empty if no module holds it.
static Frame *frames_at(uintptr_t return_address) {
  static struct backtrace_state *state;
  Dl_info module;
  Frame *frames = NULL;
  uintptr_t call = return_address - 1;
  if (!dladdr((void *)call, &module)) return NULL;
  if (!state) state = backtrace_create_state(NULL, false, ignore_problem, NULL);
  backtrace_pcinfo(state, call, add_line, ignore_problem, &frames);
  if (!frames) arrput(frames, (Frame){0});
  // Line tables leave out the names of functions that have nothing inlined.
  if (!arrlast(frames).function) backtrace_syminfo(state, call, set_symbol, ignore_problem, &arrlast(frames));
  char *path = realpath(module.dli_fname, NULL);
  if (!path) path = realpath("/proc/self/exe", NULL);
  FOR_EACH(frame, frames) {
    frame->module = path ? strdup(path) : NULL;
    frame->offset = call - (uintptr_t)module.dli_fbase;
  }
  free(path);
  return frames;
}

static Frame copy_frame(Frame frame) {
  frame.function = frame.function ? strdup(frame.function) : NULL;
  frame.file = frame.file ? strdup(frame.file) : NULL;
  frame.module = frame.module ? strdup(frame.module) : NULL;
  return frame;
}

static bool is_named(const Frame *frame, const char *name) {
  return name && frame->function && !strcmp(frame->function, name);
}

// The compiler's site says more than the debug information does of the same call, so it stands in for it.
static size_t frames_covered_by_site(const Frame *found, const Frame *site) {
  if (!site) return 0;
  for (size_t i = 0; i < arrlenu(found); ++i)
    if (is_named(&found[i], arrlast(site).function) || found[i].line == arrlast(site).line) return i + 1;
  return 0;
}

// The site has the path that the compiler was given, and the debug information has it from the root.
static void complete_site(Frame *site, const Frame *found) {
  char *folder = NULL;
  FOR_EACH(frame, site)
    FOR_EACH(other, frame->file && *frame->file != '/' && !folder ? found : NULL) {
      ptrdiff_t length = other->file ? (ptrdiff_t)(strlen(other->file) - strlen(frame->file)) : 0;
      if (!folder && length > 0 && other->file[length - 1] == '/' &&
          !strcmp(other->file + length, frame->file))
        folder = strndup(other->file, length - 1);
    }
  FOR_EACH(frame, site) {
    frame->folder = folder ? strdup(folder) : NULL;
    frame->module = found->module ? strdup(found->module) : NULL;
  }
  free(folder);
}

Frame *frames_of_trace(const Trace *trace) {
  Frame *frames = NULL;
  FOR_EACH(frame, trace->site) arrput(frames, copy_frame(*frame));
  for (unsigned i = 0; i < trace->depth && !(i && frames && is_named(&arrlast(frames), "main")); ++i) {
    Frame *found = frames_at(trace->return_addresses[i]);
    if (!found) break;
    if (!i) complete_site(frames, found);
    for (size_t next = i ? 0 : frames_covered_by_site(found, trace->site); next < arrlenu(found); ++next)
      arrput(frames, copy_frame(found[next]));
    frames_free(found);
  }
  return frames;
}
