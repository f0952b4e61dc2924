#include "trace.h"

#include "common/array.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static char *copy_of(const char *text) { return text && *text ? strdup(text) : NULL; }

Frame *frames_of_site(const SourceFrame *site) {
  Frame *frames = NULL;
  for (; site; site = follow(&site->caller))
    arrput(frames, ((Frame){.function = copy_of(follow(&site->function)),
                            .file = copy_of(follow(&site->file)),
                            .line = site->line,
                            .column = site->column,
                            .is_library = site->is_library}));
  return frames;
}

void frames_free(Frame *frames) {
  FOR_EACH(frame, frames) {
    free(frame->function);
    free(frame->file);
    free(frame->folder);
    free(frame->module);
  }
  arrfree(frames);
}

static struct {
  uint64_t key;
  Trace *value;
} *traces;

static const Trace *intern(const SourceFrame *site, const uintptr_t *return_addresses, unsigned depth) {
  uint64_t key = (uintptr_t)site;
  for (unsigned i = 0; i < depth; ++i)
    key = ((key ^ key >> 29) + return_addresses[i]) * UINT64_C(0x9e3779b97f4a7c15);
  Trace *trace = hmget(traces, key);
  if (trace) return trace;
  trace = calloc(1, sizeof *trace);
  if (!trace) abort();
  trace->site = frames_of_site(site); // A copy, since the library that holds the site may be unloaded.
  trace->depth = depth;
  memcpy(trace->return_addresses, return_addresses, depth * sizeof *return_addresses);
  hmput(traces, key, trace);
  return trace;
}

const Trace *trace_from_addresses(const uintptr_t *return_addresses, unsigned depth) {
  return intern(NULL, return_addresses, depth < TRACE_DEPTH ? depth : TRACE_DEPTH);
}

typedef struct {
  uintptr_t start, end;
} Stack;

static Stack this_threads_stack(void) {
  static _Thread_local Stack stack;
  pthread_attr_t attributes;
  if (!stack.end && !pthread_getattr_np(pthread_self(), &attributes)) {
    void *start = NULL;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &start, &size);
    pthread_attr_destroy(&attributes);
    stack = (Stack){(uintptr_t)start, (uintptr_t)start + size};
  }
  return stack;
}

// Code built without frame pointers ends the walk early, but cannot lead it off the stack.
__attribute__((no_sanitize("address", "thread"))) const Trace *
trace_from_frame(const SourceFrame *site, const void *frame, uintptr_t return_address) {
  uintptr_t addresses[TRACE_DEPTH];
  addresses[0] = return_address;
  unsigned depth = 1;
  Stack stack = this_threads_stack();
  for (uintptr_t at = (uintptr_t)frame;
       depth < TRACE_DEPTH && at >= stack.start && at < stack.end - 2 * sizeof at && at % sizeof at == 0;) {
    const uintptr_t *saved = (const uintptr_t *)at;
    addresses[depth++] = saved[1];
    stack.start = at + 1;
    at = saved[0];
  }
  return intern(site, addresses, depth);
}
