#include "graph_uses.h"

#include "api_errors.h"
#include "common/array.h"
#include "host/blocks/graph_memory.h"
#include "report/errors.h"

// Naming a stack takes long, so a loop of launches does it once.
static void report_kernel(Call *call, const Site *site, Error error) {
  typedef struct {
    const Site *site;
    const Trace *launch;
  } Occasion;
  static struct {
    Occasion key;
    bool value;
  } *reported;
  Occasion occasion = {site, trace_of(call)};
  if (hmget(reported, occasion)) return;
  hmput(reported, occasion, true);
  error.frames = frames_of_site(follow(&site->frame));
  error.is_on_device = error.is_unordered = true;
  error.launch = occasion.launch;
  report_error(&error);
}

void check_memory_events(Call *call, const MemoryEvent *events) {
  Error error;
  FOR_EACH(event, events) {
    if (!play_memory_event(event, &error)) continue;
    if (event->site)
      report_kernel(call, event->site, error);
    else
      report_misuse(call, error);
  }
}

void check_launch_for_graph_memory(Call *call, const Kernel *kernel) {
  MemoryEvent *events = NULL;
  if (any_graph_memory()) add_kernel_uses(&events, kernel, NULL);
  check_memory_events(call, events);
  arrfree(events);
}

void check_copy_for_graph_memory(Call *call, Copy copy) {
  MemoryEvent *events = NULL;
  add_copy_uses(&events, copy, NULL);
  check_memory_events(call, events);
  arrfree(events);
}
