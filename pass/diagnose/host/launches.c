#include "launches.h"

#include "cuda_calls.h"

#include <string.h>

// A configuration is laid out as a cudaLaunchConfig_t: two dim3, and the size of the shared memory.
enum { AXIS_SIZE = 4, DIM3_SIZE = 3 * AXIS_SIZE, SHARED_OFFSET = 2 * DIM3_SIZE, WORD_SIZE = 8 };
enum { LAUNCH_LIMIT = 4096, COMPARED_LAUNCH_LIMIT = 16 };

static Known write_configuration(Walk *walk, Paths *paths, Value call, unsigned grid, unsigned shared) {
  Activation *activation = walk->activation;
  if (!activation->configuration)
    activation->configuration = new_object(&walk->objects, HOST_LOCAL, NULL, UNKNOWN_SIZE);
  Known start = known_address(activation->configuration);
  for (int i = 0; i < 2; ++i)
    copy_memory(&walk->objects, &paths->memory, moved(start, i * DIM3_SIZE),
                argument_of(walk, call, grid + i), DIM3_SIZE);
  write_memory(&walk->objects, &paths->memory, moved(start, SHARED_OFFSET), WORD_SIZE,
               argument_of(walk, call, shared));
  return start;
}

void configure_launch(Walk *walk, Paths *paths, Value call) { write_configuration(walk, paths, call, 0, 2); }

static Launch start_launch(Walk *walk, const Paths *paths, Value kernel, Known configuration) {
  unsigned length = 0;
  LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(kernel, LLVMAttributeFunctionIndex,
                                                             KERNEL_ATTRIBUTE, strlen(KERNEL_ATTRIBUTE));
  const char *name = LLVMGetStringAttributeValue(attribute, &length);
  Launch launch = {.kernel = unit_text(walk->unit, name, length)};
  for (int slot = 0; slot < PLAN_LAUNCH_SLOTS; ++slot) {
    Known value = read_memory(&walk->objects, paths->memory, moved(configuration, slot * AXIS_SIZE),
                              slot == PLAN_DYNAMIC_SHARED ? WORD_SIZE : AXIS_SIZE);
    launch.shape[slot] = is_single_number(value) ? value.range : RANGE_ALL;
  }
  return launch;
}

// Where the GPU can reach the host's own memory, the kernel may change it.
static void add_argument(Walk *walk, const Paths *paths, Launch *launch, PlanArgument place, Known value) {
  escape(&walk->objects, value);
  LaunchArgument argument = {.place = place, .value = value};
  if (value.base) argument.block = pointee_of(walk, paths, value);
  if (value.base ? object_of(value)->kind == HOST_BLOCK : range_is_single(value.range))
    arrput(launch->arguments, argument);
}

static void add_stored_argument(Walk *walk, const Paths *paths, Launch *launch, Value parameter,
                                Known address) {
  Type type = by_value_type(parameter) ? by_value_type(parameter) : LLVMTypeOf(parameter);
  Memory cells = cells_within(paths->memory, address, (int64_t)LLVMStoreSizeOfType(walk->unit->layout, type));
  FOR_EACH(cell, cells)
    add_argument(walk, paths, launch,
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
    if (memcmp(&x->place, &y->place, sizeof x->place) != 0 || !known_equals(x->value, y->value) ||
        x->block.release != y->block.release)
      return false;
  }
  return true;
}

static void finish_launch(Walk *walk, Paths *paths, Value call, Launch launch) {
  ptrdiff_t count = arrlen(walk->launches);
  bool is_new = may_speak(walk, paths) && count < LAUNCH_LIMIT;
  launch.stack = stack_at(walk, call);
  for (ptrdiff_t i = count - 1; is_new && i >= 0 && i >= count - COMPARED_LAUNCH_LIMIT; --i)
    is_new = !is_same_launch(&launch, &walk->launches[i]);
  if (is_new)
    arrput(walk->launches, launch);
  else
    arrfree(launch.arguments);
  forget_escaped(&walk->objects, &paths->memory, false);
}

void launch_configured_kernel(Walk *walk, Paths *paths, Value call, Value kernel) {
  Launch launch = start_launch(walk, paths, kernel, known_address(walk->activation->configuration));
  for (unsigned i = 0; i < LLVMCountParams(kernel); ++i) {
    Value parameter = LLVMGetParam(kernel, i);
    if (by_value_type(parameter))
      add_stored_argument(walk, paths, &launch, parameter, argument_of(walk, call, i));
    else
      add_argument(walk, paths, &launch,
                   (PlanArgument){i, 0, LLVMStoreSizeOfType(walk->unit->layout, LLVMTypeOf(parameter))},
                   argument_of(walk, call, i));
  }
  finish_launch(walk, paths, call, launch);
}

void launch_by_address(Walk *walk, Paths *paths, Value call, bool has_configuration) {
  const HostObject *target = object_of(argument_of(walk, call, has_configuration));
  Value kernel = target && target->origin ? LLVMIsAFunction(target->origin) : NULL;
  Known addresses = argument_of(walk, call, has_configuration ? 2 : 3);
  if (!kernel || !has_text_attribute(kernel, KERNEL_ATTRIBUTE)) {
    escape(&walk->objects, addresses);
    forget_escaped(&walk->objects, &paths->memory, false);
    return;
  }
  Launch launch = start_launch(walk, paths, kernel,
                               has_configuration ? argument_of(walk, call, 0)
                                                 : write_configuration(walk, paths, call, 1, 4));
  for (unsigned i = 0; i < LLVMCountParams(kernel); ++i)
    add_stored_argument(
        walk, paths, &launch, LLVMGetParam(kernel, i),
        read_memory(&walk->objects, paths->memory, moved(addresses, i * WORD_SIZE), WORD_SIZE));
  finish_launch(walk, paths, call, launch);
}
