#include "cuda_calls.h"

#include "launches.h"
#include "normalize/markers.h"

#include <string.h>

typedef enum {
  ALLOCATES,
  FREES,
  COPIES,
  CREATES_HANDLE,
  CONFIGURES,
  LAUNCHES,
  LAUNCHES_CONFIGURED,
  ALLOCATES_ON_HOST
} Effect;

enum { NONE = -1, POINTER_SIZE = 8 };

// The numbers are positions among the arguments.
typedef struct {
  const char *name;
  Effect effect;
  int size, target, source;
  int offset; // Into the variable that a copy names as its symbol.
} Model;

static const Model models[] = {
    {"cudaMalloc", ALLOCATES, .size = 1},
    {"cudaMallocManaged", ALLOCATES, .size = 1},
    {"cudaMallocHost", ALLOCATES, .size = 1},
    {"cudaHostAlloc", ALLOCATES, .size = 1},
    {"cudaMallocAsync", ALLOCATES, .size = 1},
    {"cudaMallocFromPoolAsync", ALLOCATES, .size = 1},
    {"cudaMallocPitch", ALLOCATES, .size = NONE},
    {"cudaFree", FREES, .size = NONE},
    {"cudaFreeHost", FREES, .size = NONE},
    {"cudaFreeAsync", FREES, .size = NONE},
    {"cudaMemcpy", COPIES, 2, 0, 1, NONE},
    {"cudaMemcpyAsync", COPIES, 2, 0, 1, NONE},
    {"cudaMemcpyPeer", COPIES, 4, 0, 2, NONE},
    {"cudaMemcpyPeerAsync", COPIES, 4, 0, 2, NONE},
    {"cudaMemcpyToSymbol", COPIES, 2, 0, 1, 3},
    {"cudaMemcpyToSymbolAsync", COPIES, 2, 0, 1, 3},
    {"cudaMemcpyFromSymbol", COPIES, 2, 0, 1, 3},
    {"cudaMemcpyFromSymbolAsync", COPIES, 2, 0, 1, 3},
    {"cudaMemset", COPIES, 2, 0, NONE, NONE},
    {"cudaMemsetAsync", COPIES, 2, 0, NONE, NONE},
    {"cudaStreamCreate", CREATES_HANDLE, .size = NONE},
    {"cudaStreamCreateWithFlags", CREATES_HANDLE, .size = NONE},
    {"cudaEventCreate", CREATES_HANDLE, .size = NONE},
    {"cudaEventCreateWithFlags", CREATES_HANDLE, .size = NONE},
    {"__cudaPushCallConfiguration", CONFIGURES, .size = NONE},
    {"cudaConfigureCall", CONFIGURES, .size = NONE},
    {"cudaLaunchKernel", LAUNCHES, .size = NONE},
    {"cudaLaunchCooperativeKernel", LAUNCHES, .size = NONE},
    {"cudaLaunchKernelExC", LAUNCHES_CONFIGURED, .size = NONE},
    {"malloc", ALLOCATES_ON_HOST, .size = 0},
    {"_Znwm", ALLOCATES_ON_HOST, .size = 0},
    {"_Znam", ALLOCATES_ON_HOST, .size = 0},
};

// With a default stream for each thread, the names end in _ptds or _ptsz.
static const Model *find_model(Value function) {
  if (!function || !LLVMIsDeclaration(function)) return NULL;
  const char *name = name_of(function);
  for (size_t i = 0; i < sizeof models / sizeof *models; ++i) {
    if (!starts_with(name, models[i].name)) continue;
    const char *rest = name + strlen(models[i].name);
    if (!*rest || !strcmp(rest, "_ptds") || !strcmp(rest, "_ptsz")) return &models[i];
  }
  return NULL;
}

bool is_cuda_function(Value function) {
  const Model *model = find_model(function);
  return has_text_attribute(function, KERNEL_ATTRIBUTE) || (model && model->effect != ALLOCATES_ON_HOST);
}

bool is_cuda_allocation(Value value) {
  const Model *model = find_model(callee_of(value));
  bool is_template = starts_with(callee_name(value), "_ZL") && strstr(callee_name(value), "cudaMalloc") &&
                     has_text_attribute(callee_of(value), LIBRARY_ATTRIBUTE);
  return is_template || (model && model->effect == ALLOCATES);
}

Pointee pointee_of(HostAnalysis *host, const State *state, AbstractValue pointer) {
  HostObject *object = object_of(pointer);
  const Stack *release = release_of(state->memory, object);
  if (object->allocation)
    return (Pointee){release ? OBJECT_FREED_BLOCK : OBJECT_BLOCK, NULL, object->size, object->allocation,
                     release};
  return (Pointee){.kind = OBJECT_VARIABLE,
                   .name = object->origin ? variable_name(host->unit, object->origin) : NULL,
                   .size = object->size};
}

static void report(HostAnalysis *host, const State *state, Value call, Finding finding) {
  if (!can_report(host, state)) return;
  finding.stack = stack_at(host, call);
  arrput(host->findings, finding);
}

static AbstractValue allocate(HostAnalysis *host, Value call, const Model *model) {
  HostObject *block =
      new_object(&host->objects, model->effect == ALLOCATES ? HOST_BLOCK : HOST_HEAP, NULL,
                 model->size == NONE ? UNKNOWN_SIZE : size_from(argument_of(host, call, model->size)));
  block->allocation = stack_at(host, call);
  // CUDA gives a null pointer for no bytes.
  return block->size || block->kind == HOST_HEAP ? abstract_address(block) : abstract_number(0);
}

static void release(HostAnalysis *host, State *state, Value call, const Model *model) {
  AbstractValue pointer = argument_of(host, call, 0);
  if (!pointer.base || object_of(pointer)->kind != HOST_BLOCK) return;
  Finding finding = {
      .function = model->name, .offset = pointer.range, .pointee = pointee_of(host, state, pointer)};
  bool may_be_start = range_contains(pointer.range, RANGE_ZERO);
  finding.kind = may_be_start ? FAULT_DOUBLE_FREE : FAULT_INVALID_FREE;
  if (!may_be_start || finding.pointee.release)
    report(host, state, call, finding);
  else
    mark_released(&state->memory, object_of(pointer), stack_at(host, call));
}

static AbstractValue end_of_copy(HostAnalysis *host, Value call, const Model *model, bool is_target) {
  AbstractValue pointer = argument_of(host, call, is_target ? model->target : model->source);
  if (model->offset == NONE || is_target != (strstr(model->name, "ToSymbol") != NULL)) return pointer;
  return (AbstractValue){pointer.base,
                         range_apply(RANGE_ADD, pointer.range, argument_of(host, call, model->offset).range)};
}

static void check_copy(HostAnalysis *host, const State *state, Value call, const Model *model,
                       bool is_target) {
  AbstractValue pointer = end_of_copy(host, call, model, is_target);
  int64_t size = size_from(argument_of(host, call, model->size));
  if (!pointer.base || !size) return;
  Finding finding = {.function = model->name,
                     .flags = is_target ? SITE_WRITES : 0,
                     .width = size,
                     .offset = pointer.range,
                     .pointee = pointee_of(host, state, pointer)};
  finding.kind = finding.pointee.release ? FAULT_USE_AFTER_FREE : FAULT_OUT_OF_BOUNDS;
  if (finding.pointee.release || always_leaves(pointer.range, size, finding.pointee.size))
    report(host, state, call, finding);
}

// An asynchronous copy may write at any later call.
static void copy(HostAnalysis *host, State *state, Value call, const Model *model) {
  if (model->source != NONE) check_copy(host, state, call, model, false);
  check_copy(host, state, call, model, true);
  AbstractValue target = end_of_copy(host, call, model, true);
  clobber(&host->objects, &state->memory, target, size_from(argument_of(host, call, model->size)));
  if (strstr(model->name, "Async")) escape(&host->objects, target);
}

// Templates pick their branch with `typeid(T) == typeid(float)`, and each type has one object.
static bool compare_types(HostAnalysis *host, Value call, Value callee, AbstractValue *result) {
  if (!starts_with(name_of(callee), "_ZNKSt9type_infoeq")) return false;
  AbstractValue first = argument_of(host, call, 0);
  AbstractValue second = argument_of(host, call, 1);
  *result =
      first.base && second.base ? abstract_number(first.base == second.base) : abstract_top(LLVMTypeOf(call));
  return true;
}

bool run_modelled_call(HostAnalysis *host, State *state, Value call, Value callee, AbstractValue *result) {
  if (compare_types(host, call, callee, result)) return true;
  *result = CUDA_SUCCESS;
  if (has_text_attribute(callee, KERNEL_ATTRIBUTE)) {
    launch_configured_kernel(host, state, call, callee);
    return true;
  }
  const Model *model = find_model(callee);
  if (!model || (int)LLVMGetNumArgOperands(call) <= (model->size > 0 ? model->size : 0)) return false;
  switch (model->effect) {
  case ALLOCATES:
    if (model->size == NONE)
      clobber(&host->objects, &state->memory, argument_of(host, call, 1), sizeof(size_t));
    // fallthrough
  case CREATES_HANDLE:
    write_memory(&host->objects, &state->memory, argument_of(host, call, 0), POINTER_SIZE,
                 model->effect == ALLOCATES ? allocate(host, call, model)
                                            : abstract_top(host->unit->pointer));
    break;
  case FREES: release(host, state, call, model); break;
  case COPIES: copy(host, state, call, model); break;
  case CONFIGURES: configure_launch(host, state, call); break;
  case LAUNCHES: launch_by_address(host, state, call, false); break;
  case LAUNCHES_CONFIGURED: launch_by_address(host, state, call, true); break;
  case ALLOCATES_ON_HOST: *result = allocate(host, call, model); break;
  }
  return true;
}
