#include "waivers.h"

#include "common/array.h"
#include "host/context/channel.h"
#include "host/context/progress.h"
#include "host/context/transfers.h"
#include "report/errors.h"

enum { GATE_COUNT = 32 }; // Launches that share a gate perform each other's suppressed accesses too.

typedef struct {
  const Kernel *kernel;
  const Trace *launch;
} Caller;

typedef struct Waivers {
  struct {
    Caller key;
    uint32_t value;
  } *gates;
  struct {
    Waiver key;
    bool value;
  } *sent;
  unsigned gates_given;
} Waivers;

// The last places are for waivers of every site, which stand in for those that find no room.
static void send_waiver(Context *context, Waiver waiver) {
  enum { PLACES_KEPT = 8 * GATE_COUNT };
  uint32_t count = context->header.waiver_count;
  if (count >= CHANNEL_WAIVERS - PLACES_KEPT) waiver.site = waiver.width = 0;
  if (count == CHANNEL_WAIVERS || hmget(context->waivers->sent, waiver)) return;
  hmput(context->waivers->sent, waiver, true);
  send_to_device(context, CHANNEL_FIELD(context, waivers[count]), &waiver, sizeof waiver);
  ++context->header.waiver_count;
}

static bool belongs_to(const Site *site, const Kernel *kernel) {
  if (site->flags & SITE_IN_TWIN) return false;
  if (site->flags & SITE_IN_CALLEE) return kernel->twin.plan->flags & PLAN_MAKES_CALLS;
  const SourceFrame *frame = outermost_frame(follow(&site->frame));
  return !frame || is_named_after(kernel, follow(&frame->function));
}

static void add_waivers(Waiver **waivers, uint64_t site, Excuse *excuses) {
  FOR_EACH(excuse, excuses) arrput(*waivers, ((Waiver){site, excuse->width, excuse->kinds, 0}));
  arrfree(excuses);
}

// Sites that the runtime cannot list get the waivers of any suppression.
static Waiver *find_waivers(const Kernel *kernel, const Trace *launch) {
  const SiteTableHeader *table = kernel->sites;
  Waiver *waivers = NULL;
  if (!table || kernel->twin.plan->flags & PLAN_CALLS_OTHER_FILES) {
    add_waivers(&waivers, 0, all_excuses());
    return waivers;
  }
  for (const Site *site = follow(&table->last_site); site; site = follow(&site->previous))
    if (belongs_to(site, kernel))
      add_waivers(&waivers, kernel->sites_on_device + ((const char *)site - (const char *)table),
                  excuses_at(follow(&site->frame), launch));
  return waivers;
}

uint32_t gate_for(Kernel *kernel, const Trace *launch) {
  Context *context = kernel->context;
  Waivers *known = PART_OF(context, waivers);
  Caller caller = {kernel, launch};
  if (hmgeti(known->gates, caller) >= 0) return hmget(known->gates, caller);
  Waiver *waivers = find_waivers(kernel, launch);
  uint32_t gate = waivers ? 1U << known->gates_given++ % GATE_COUNT : 0;
  FOR_EACH(waiver, waivers) {
    waiver->gate = gate;
    send_waiver(context, *waiver);
  }
  if (gate) send_header(context);
  if (kernel->sites) hmput(known->gates, caller, gate);
  arrfree(waivers);
  return gate;
}

void set_gates(Context *context, CUstream stream, uint32_t gates) {
  driver.cuStreamWriteValue32(stream, CHANNEL_FIELD(context, open_gates[timeline_index(context, stream)]),
                              gates, 0);
}
