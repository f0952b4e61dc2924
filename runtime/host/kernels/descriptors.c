#include "descriptors.h"

#include "common/array.h"
#include "host/blocks/identify.h"
#include "host/context/channel.h"
#include "host/context/transfers.h"

#include <string.h>

enum { TENSOR_MAP_LIMIT = 4096, TENSOR_MAP_ALIGNMENT = 64 };

typedef struct {
  const Context *context;
  uint64_t key;
} Name;

// What the context's channel holds.
typedef struct Descriptors {
  Descriptor sent[CHANNEL_DESCRIPTORS];
  unsigned next;
  uint64_t blocks_version, version; // When all were last looked at.
  bool has_suspects;
} Descriptors;

static struct {
  Name key;
  Descriptor value;
} *known;
static uint64_t version = 1;

static struct {
  uint64_t key;
  ArrayHistory value;
} *live_arrays, *freed_arrays;

// Programs never destroy a tensor map, so only the latest are kept.
static void make_room_for_map(uint64_t key) {
  static uint64_t latest[TENSOR_MAP_LIMIT];
  static unsigned next;
  (void)hmdel(known, ((Name){NULL, latest[next]}));
  latest[next] = key;
  next = (next + 1) % TENSOR_MAP_LIMIT;
}

static Descriptor *sent_with(Context *context, uint64_t key) {
  for (uint32_t i = 0; context && i < context->header.descriptor_count; ++i)
    if (context->descriptors->sent[i].key == key) return &context->descriptors->sent[i];
  return NULL;
}

static void send(Context *context, Descriptor *place, Descriptor descriptor) {
  *place = descriptor;
  send_to_device(context, CHANNEL_FIELD(context, descriptors[place - context->descriptors->sent]), place,
                 sizeof *place);
}

void set_descriptor(Context *context, Descriptor descriptor) {
  Name name = {context, descriptor.key};
  if (!context && hmgeti(known, name) >= 0) return;
  if (!context) make_room_for_map(descriptor.key);
  if (sent_with(context, descriptor.key)) send(context, sent_with(context, descriptor.key), (Descriptor){0});
  if (descriptor.size)
    hmput(known, name, descriptor);
  else
    (void)hmdel(known, name);
  ++version;
}

void note_array_made(uint64_t handle, const Trace *allocation) {
  hmput(live_arrays, handle, (ArrayHistory){.allocation = allocation});
}

void note_array_freed(uint64_t handle, const Trace *release) {
  ArrayHistory history = {hmget(live_arrays, handle).allocation, release};
  (void)hmdel(live_arrays, handle);
  for (ptrdiff_t i = 0; i < hmlen(known); ++i) {
    Descriptor *descriptor = &known[i].value;
    if (!descriptor->is_over_array || descriptor->base != handle || descriptor->array_is_freed) continue;
    descriptor->array_is_freed = true;
    hmput(freed_arrays, handle, history);
    ++version;
  }
}

ArrayHistory history_of_array(uint64_t handle) { return hmget(freed_arrays, handle); }

uint32_t box_bytes_of_map(const void *map) {
  ptrdiff_t index = hmgeti(known, ((Name){NULL, tensor_map_key(map)}));
  return box_bytes(index < 0 ? NULL : &known[index].value);
}

static void send_new(Context *context, Descriptor descriptor) {
  if (sent_with(context, descriptor.key)) return;
  require_memory(context, open_channel);
  Descriptors *own = PART_OF(context, descriptors);
  send(context, &own->sent[own->next++ % CHANNEL_DESCRIPTORS], descriptor);
  context->header.descriptor_count += context->header.descriptor_count < CHANNEL_DESCRIPTORS;
  send_header(context);
}

static bool is_suspect(Kernel *kernel, Descriptor descriptor) {
  if (descriptor.is_over_array) return descriptor.array_is_freed;
  Object object = identify_argument(kernel->context, descriptor.base, &kernel->twin.is_stable);
  return object_is_known(object) &&
         !(object_is_live(object) && object_holds(object, descriptor.base, descriptor.size));
}

static bool send_if_suspect(Kernel *kernel, Name name) {
  if (hmgeti(known, name) < 0 || !is_suspect(kernel, hmget(known, name))) return false;
  send_new(kernel->context, hmget(known, name));
  return true;
}

static void send_boxes(Kernel *kernel, const LaunchValues *values) {
  const Plan *plan = kernel->twin.plan;
  for (const PlanArgument *map = plan_arguments(plan); map < plan_arguments(plan) + plan->argument_count;
       ++map) {
    if (map->size != TENSOR_MAP_BYTES) continue;
    Name name = {NULL, tensor_map_key((const char *)values->arguments[map->parameter] + map->offset)};
    if (hmgeti(known, name) >= 0) send_new(kernel->context, hmget(known, name));
  }
}

static bool send_any(Kernel *kernel) {
  Descriptors *own = PART_OF(kernel->context, descriptors);
  if (own->version == version && own->blocks_version == blocks_version()) return own->has_suspects;
  own->has_suspects = false;
  for (ptrdiff_t i = 0; i < hmlen(known); ++i)
    if (!known[i].key.context || known[i].key.context == kernel->context)
      own->has_suspects |= send_if_suspect(kernel, known[i].key);
  own->version = version;
  own->blocks_version = blocks_version();
  return own->has_suspects;
}

// A number that only looks like a handle costs the launch its twin, and no more.
static bool send_those_in(Kernel *kernel, const char *argument, size_t size) {
  bool found = false;
  for (size_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
    Name name = {.context = kernel->context};
    memcpy(&name.key, argument + at, sizeof name.key);
    found |= send_if_suspect(kernel, name);
    found |= send_if_suspect(kernel, (Name){name.context, handle_key(name.key, DESCRIPTOR_SURFACE)});
    if (at % TENSOR_MAP_ALIGNMENT == 0 && at + TENSOR_MAP_BYTES <= size)
      found |= send_if_suspect(kernel, (Name){NULL, tensor_map_key(argument + at)});
  }
  return found;
}

bool send_suspect_descriptors(Kernel *kernel, const LaunchValues *values, bool has_twin) {
  const Plan *plan = kernel->twin.plan;
  if (!known || !(plan->flags & (PLAN_TAKES_DESCRIPTORS | PLAN_LOADS_DESCRIPTORS | PLAN_CALLS_OTHER_FILES)))
    return false;
  if (!has_twin) send_boxes(kernel, values);
  if (plan->flags & (PLAN_LOADS_DESCRIPTORS | PLAN_CALLS_OTHER_FILES)) return send_any(kernel);
  bool found = false;
  size_t size = 0;
  for (uint32_t i = 0;
       i < plan->parameter_count && !driver.cuFuncGetParamInfo(kernel->entry, i, &(size_t){0}, &size); ++i)
    found |= send_those_in(kernel, values->arguments[i], size);
  return found;
}
