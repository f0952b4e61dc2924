#include "api_errors.h"

#include "common/array.h"
#include "hooks.h"
#include "host/faults/log.h"
#include "report/errors.h"
#include "report/options.h"
#include "report/symbols.h"

#include <stdlib.h>
#include <string.h>

// Naming a stack takes long, so a loop that repeats a fault does it once.
static bool is_first_from(const Trace *trace, const Error *error) {
  static struct {
    uint64_t key;
    bool value;
  } *seen;
  uint64_t key =
      (uintptr_t)trace ^ (uint64_t)(error->result + error->kind) << 48 ^ (uint64_t)error->flags << 60;
  bool is_first = !hmget(seen, key);
  hmput(seen, key, true);
  return is_first;
}

void report_misuse(Call *call, Error error) {
  call->is_reported = true;
  if (!is_first_from(trace_of(call), &error)) return;
  report_device_faults(); // Those that have happened come first.
  char *name = strndup(call->name, length_without_suffix(call->name));
  error.function = name;
  error.frames = frames_of_trace(trace_of(call));
  report_error(&error);
  free(name);
}

static const char *result_name(const Call *call) {
  static const struct {
    int result;
    const char *name;
  } runtime_names[] = {
#include "cuda_error_names.inc"
  };
  const char *name = NULL;
  if (!strstr(call->name, "cuda") && driver_load()) driver.cuGetErrorName(call->result, &name);
  for (size_t i = 0; !name && i < sizeof runtime_names / sizeof *runtime_names; ++i)
    if (runtime_names[i].result == call->result) name = runtime_names[i].name;
  return name ? name : "an unknown error";
}

bool is_sticky(int result) {
  return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
         result == CUDA_ERROR_ASSERT ||
         (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

static bool means_no_gpu(int result) {
  return result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY || !driver_load();
}

// A library in headers, such as CUB, makes its calls from the program's own module.
static bool is_librarys_own(Call *call) {
  trace_of(call);
  return call->is_by_library || (call->caller.site && call->caller.site->is_library);
}

static _Thread_local int expectations;

static int expect_failures(int change) {
  expectations += change;
  return 0;
}

const Hooks api_error_hooks[] = {
    {"gpuboundsExpectFailures", REPLACED_BY(expect_failures)},
    {"cudaGetLastError", .flags = HOOK_MAY_FAIL},
    {"cudaPeekAtLastError", .flags = HOOK_MAY_FAIL},
    {"cudaGetDeviceCount", .flags = HOOK_MAY_FAIL},
    {"cuDeviceGetCount", .flags = HOOK_MAY_FAIL},
    {"cuInit", .flags = HOOK_MAY_FAIL},
    {0},
};

void report_api_error(Call *call) {
  static int lasting_result;
  int result = call->result;
  if (!options.report_api_errors || expectations > 0 || result == CUDA_ERROR_NOT_READY ||
      result == CUDA_ERROR_DEINITIALIZED || result == lasting_result)
    return;
  if (is_sticky(result) || means_no_gpu(result))
    lasting_result = result;
  else if (is_librarys_own(call))
    return;
  Error error = {.kind = FAULT_API_ERROR, .result = result, .result_name = result_name(call)};
  if (driver_load()) driver.cuGetErrorString(result, &error.result_text);
  report_misuse(call, error);
}
