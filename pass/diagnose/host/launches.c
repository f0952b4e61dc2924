#include "launches.h"

#include "cuda_calls.h"

#include <string.h>

// A configuration is laid out as a cudaLaunchConfig_t: two dim3, and the size of the shared memory.
enum { AXIS_SIZE = 4, DIM3_SIZE = 3 * AXIS_SIZE, SHARED_OFFSET = 2 * DIM3_SIZE, WORD_SIZE = 8 };
enum { LAUNCH_LIMIT = 4096, COMPARED_LAUNCH_LIMIT = 16 };

static AbstractValue write_configuration(HostAnalysis *host, State *state, Value call, unsigned grid,
                                         unsigned shared) {
  Activation *activation = host->activation;
  if (!activation->configuration)
    activation->configuration = new_object(&host->objects, HOST_LOCAL, NULL, UNKNOWN_SIZE);
  AbstractValue start = abstract_address(activation->configuration);
  for (int i = 0; i < 2; ++i)
    copy_memory(&host->objects, &state->memory, moved(start, i * DIM3_SIZE),
                argument_of(host, call, grid + i), DIM3_SIZE);
  write_memory(&host->objects, &state->memory, moved(start, SHARED_OFFSET), WORD_SIZE,
               argument_of(host, call, shared));
  return start;
}

void configure_launch(HostAnalysis *host, State *state, Value call) {
  write_configuration(host, state, call, 0, 2);
}

static Launch start_launch(HostAnalysis *host, const State *state, Value kernel,
                           AbstractValue configuration) {
  unsigned length = 0;
  LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(kernel, LLVMAttributeFunctionIndex,
                                                             KERNEL_ATTRIBUTE, strlen(KERNEL_ATTRIBUTE));
  const char *name = LLVMGetStringAttributeValue(attribute, &length);
  Launch launch = {.kernel = unit_text(host->unit, name, length)};
  for (int slot = 0; slot < PLAN_LAUNCH_SLOTS; ++slot) {
    AbstractValue value = read_memory(&host->objects, state->memory, moved(configuration, slot * AXIS_SIZE),
                                      slot == PLAN_DYNAMIC_SHARED ? WORD_SIZE : AXIS_SIZE);
    launch.shape[slot] = is_single_number(value) ? value.range : RANGE_ALL;
  }
  return launch;
}

// Where the GPU can reach the host's own memory, the kernel may change it.
static void add_argument(HostAnalysis *host, const State *state, Launch *launch, PlanArgument place,
                         AbstractValue value) {
  escape(&host->objects, value);
  LaunchArgument argument = {.place = place, .value = value};
  if (value.base) argument.block = pointee_of(host, state, value);
  if (value.base ? object_of(value)->kind == HOST_BLOCK : range_is_single(value.range))
    arrput(launch->arguments, argument);
}

static void add_stored_argument(HostAnalysis *host, const State *state, Launch *launch, Value parameter,
                                AbstractValue address) {
  Type type = by_value_type(parameter) ? by_value_type(parameter) : LLVMTypeOf(parameter);
  Memory cells = cells_within(state->memory, address, (int64_t)LLVMStoreSizeOfType(host->unit->layout, type));
  FOR_EACH(cell, cells)
    add_argument(host, state, launch,
                 (PlanArgument){parameter_index(parameter), cell->offset - address.range.lo, cell->size},
                 cell->value);
  arrfree(cells);
}

static bool is_same_launch(const Launch *a, const Launch *b) {
  if (a->kernel != b->kernel || memcmp(a->shape, b->shape, sizeof a->shape) != 0 ||
      arrlen(a->arguments) != arrlen(b->arguments))
    return false;
  for (const Stack *x = a->stack, *y = b->stack; x || y; x = x->caller, y = y->caller)
    if (!x || !y || x->location != y->location) return false;
  for (ptrdiff_t i = 0; i < arrlen(a->arguments); ++i) {
    const LaunchArgument *x = &a->arguments[i];
    const LaunchArgument *y = &b->arguments[i];
    if (memcmp(&x->place, &y->place, sizeof x->place) != 0 || !abstract_equals(x->value, y->value) ||
        x->block.release != y->block.release)
      return false;
  }
  return true;
}

static void finish_launch(HostAnalysis *host, State *state, Value call, Launch launch) {
  ptrdiff_t count = arrlen(host->launches);
  bool is_new = can_report(host, state) && count < LAUNCH_LIMIT;
  launch.stack = stack_at(host, call);
  for (ptrdiff_t i = count - 1; is_new && i >= 0 && i >= count - COMPARED_LAUNCH_LIMIT; --i)
    is_new = !is_same_launch(&launch, &host->launches[i]);
  if (is_new)
    arrput(host->launches, launch);
  else
    arrfree(launch.arguments);
  forget_escaped(&host->objects, &state->memory, false);
}

void launch_configured_kernel(HostAnalysis *host, State *state, Value call, Value kernel) {
  Launch launch = start_launch(host, state, kernel, abstract_address(host->activation->configuration));
  for (unsigned i = 0; i < LLVMCountParams(kernel); ++i) {
    Value parameter = LLVMGetParam(kernel, i);
    if (by_value_type(parameter))
      add_stored_argument(host, state, &launch, parameter, argument_of(host, call, i));
    else
      add_argument(host, state, &launch,
                   (PlanArgument){i, 0, LLVMStoreSizeOfType(host->unit->layout, LLVMTypeOf(parameter))},
                   argument_of(host, call, i));
  }
  finish_launch(host, state, call, launch);
}

void launch_by_address(HostAnalysis *host, State *state, Value call, bool has_configuration) {
  const HostObject *target = object_of(argument_of(host, call, has_configuration));
  Value kernel = target && target->origin ? LLVMIsAFunction(target->origin) : NULL;
  AbstractValue addresses = argument_of(host, call, has_configuration ? 2 : 3);
  if (!kernel || !has_text_attribute(kernel, KERNEL_ATTRIBUTE)) {
    escape(&host->objects, addresses);
    forget_escaped(&host->objects, &state->memory, false);
    return;
  }
  Launch launch = start_launch(host, state, kernel,
                               has_configuration ? argument_of(host, call, 0)
                                                 : write_configuration(host, state, call, 1, 4));
  for (unsigned i = 0; i < LLVMCountParams(kernel); ++i)
    add_stored_argument(
        host, state, &launch, LLVMGetParam(kernel, i),
        read_memory(&host->objects, state->memory, moved(addresses, i * WORD_SIZE), WORD_SIZE));
  finish_launch(host, state, call, launch);
}
