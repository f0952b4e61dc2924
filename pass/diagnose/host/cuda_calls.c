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
} KnownFunction;

static const KnownFunction known_functions[] = {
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
static const KnownFunction *find_known(Value function) {
  if (!function || !LLVMIsDeclaration(function)) return NULL;
  const char *name = name_of(function);
  for (size_t i = 0; i < sizeof known_functions / sizeof *known_functions; ++i) {
    if (!starts_with(name, known_functions[i].name)) continue;
    const char *rest = name + strlen(known_functions[i].name);
    if (!*rest || !strcmp(rest, "_ptds") || !strcmp(rest, "_ptsz")) return &known_functions[i];
  }
  return NULL;
}

bool is_cuda_function(Value function) {
  const KnownFunction *known = find_known(function);
  return has_text_attribute(function, KERNEL_ATTRIBUTE) || (known && known->effect != ALLOCATES_ON_HOST);
}

bool is_cuda_allocation(Value value) {
  const KnownFunction *known = find_known(callee_of(value));
  bool is_template = starts_with(callee_name(value), "_ZL") && strstr(callee_name(value), "cudaMalloc") &&
                     has_text_attribute(callee_of(value), LIBRARY_ATTRIBUTE);
  return is_template || (known && known->effect == ALLOCATES);
}

Pointee pointee_of(Walk *walk, const Paths *paths, Known pointer) {
  HostObject *object = object_of(pointer);
  const Stack *release = release_of(paths->memory, object);
  if (object->allocation)
    return (Pointee){release ? OBJECT_FREED_BLOCK : OBJECT_BLOCK, NULL, object->size, object->allocation,
                     release};
  return (Pointee){.kind = OBJECT_VARIABLE,
                   .name = object->origin ? variable_name(walk->unit, object->origin) : NULL,
                   .size = object->size};
}

static void report(Walk *walk, const Paths *paths, Value call, Finding finding) {
  if (!may_speak(walk, paths)) return;
  finding.stack = stack_at(walk, call);
  arrput(walk->findings, finding);
}

static Known allocate(Walk *walk, Value call, const KnownFunction *known) {
  HostObject *block =
      new_object(&walk->objects, known->effect == ALLOCATES ? HOST_BLOCK : HOST_HEAP, NULL,
                 known->size == NONE ? UNKNOWN_SIZE : size_from(argument_of(walk, call, known->size)));
  block->allocation = stack_at(walk, call);
  // CUDA gives a null pointer for no bytes.
  return block->size || block->kind == HOST_HEAP ? known_address(block) : known_number(0);
}

static void release(Walk *walk, Paths *paths, Value call, const KnownFunction *known) {
  Known pointer = argument_of(walk, call, 0);
  if (!pointer.base || object_of(pointer)->kind != HOST_BLOCK) return;
  Finding finding = {
      .function = known->name, .offset = pointer.range, .pointee = pointee_of(walk, paths, pointer)};
  bool may_be_start = range_contains(pointer.range, RANGE_ZERO);
  finding.kind = may_be_start ? FAULT_DOUBLE_FREE : FAULT_INVALID_FREE;
  if (!may_be_start || finding.pointee.release)
    report(walk, paths, call, finding);
  else
    mark_released(&paths->memory, object_of(pointer), stack_at(walk, call));
}

static Known end_of_copy(Walk *walk, Value call, const KnownFunction *known, bool is_target) {
  Known pointer = argument_of(walk, call, is_target ? known->target : known->source);
  if (known->offset == NONE || is_target != (strstr(known->name, "ToSymbol") != NULL)) return pointer;
  return (Known){pointer.base,
                 range_apply(RANGE_ADD, pointer.range, argument_of(walk, call, known->offset).range)};
}

static void check_copy(Walk *walk, const Paths *paths, Value call, const KnownFunction *known,
                       bool is_target) {
  Known pointer = end_of_copy(walk, call, known, is_target);
  int64_t size = size_from(argument_of(walk, call, known->size));
  if (!pointer.base || !size) return;
  Finding finding = {.function = known->name,
                     .flags = is_target ? SITE_WRITES : 0,
                     .width = size,
                     .offset = pointer.range,
                     .pointee = pointee_of(walk, paths, pointer)};
  finding.kind = finding.pointee.release ? FAULT_USE_AFTER_FREE : FAULT_OUT_OF_BOUNDS;
  if (finding.pointee.release || always_leaves(pointer.range, size, finding.pointee.size))
    report(walk, paths, call, finding);
}

// An asynchronous copy may write at any later call.
static void copy(Walk *walk, Paths *paths, Value call, const KnownFunction *known) {
  if (known->source != NONE) check_copy(walk, paths, call, known, false);
  check_copy(walk, paths, call, known, true);
  Known target = end_of_copy(walk, call, known, true);
  clobber(&walk->objects, &paths->memory, target, size_from(argument_of(walk, call, known->size)));
  if (strstr(known->name, "Async")) escape(&walk->objects, target);
}

// Templates pick their branch with `typeid(T) == typeid(float)`, and each type has one object.
static bool compare_types(Walk *walk, Value call, Value callee, Known *result) {
  if (!starts_with(name_of(callee), "_ZNKSt9type_infoeq")) return false;
  Known first = argument_of(walk, call, 0);
  Known second = argument_of(walk, call, 1);
  *result = first.base && second.base ? known_number(first.base == second.base) : unknown(LLVMTypeOf(call));
  return true;
}

bool run_known_call(Walk *walk, Paths *paths, Value call, Value callee, Known *result) {
  if (compare_types(walk, call, callee, result)) return true;
  *result = CUDA_SUCCESS;
  if (has_text_attribute(callee, KERNEL_ATTRIBUTE)) {
    launch_configured_kernel(walk, paths, call, callee);
    return true;
  }
  const KnownFunction *known = find_known(callee);
  if (!known || (int)LLVMGetNumArgOperands(call) <= (known->size > 0 ? known->size : 0)) return false;
  switch (known->effect) {
  case ALLOCATES:
    if (known->size == NONE)
      clobber(&walk->objects, &paths->memory, argument_of(walk, call, 1), sizeof(size_t));
    // fallthrough
  case CREATES_HANDLE:
    write_memory(&walk->objects, &paths->memory, argument_of(walk, call, 0), POINTER_SIZE,
                 known->effect == ALLOCATES ? allocate(walk, call, known) : unknown(walk->unit->pointer));
    break;
  case FREES: release(walk, paths, call, known); break;
  case COPIES: copy(walk, paths, call, known); break;
  case CONFIGURES: configure_launch(walk, paths, call); break;
  case LAUNCHES: launch_by_address(walk, paths, call, false); break;
  case LAUNCHES_CONFIGURED: launch_by_address(walk, paths, call, true); break;
  case ALLOCATES_ON_HOST: *result = allocate(walk, call, known); break;
  }
  return true;
}
