// The CUDA call that this thread is in. The runtime hears of one from checked code or from CUPTI,
// and the same hooks serve both.
#pragma once

#include "common/abi.h"
#include "host/driver/driver.h"
#include "host/kernels/launch.h"
#include "report/trace.h"

typedef struct Call Call;

enum {
  HOOK_WAITS = 1,        // It can wait for the GPU, so faults are reported after it.
  HOOK_MAY_FAIL = 2,     // A failure is an answer.
  HOOK_NEEDS_CUDART = 4, // It serves checked code only; elsewhere the driver's call beneath it is followed.
  HOOK_GIVES_KERNEL = 8, // It leads to a handle with which the driver can launch a kernel.
};

typedef struct {
  const char *name;                  // Without any suffix.
  void (*before)(Call *call);        // Under the lock.
  void (*after)(Call *call);         // Under the lock, if the call succeeded.
  void (*after_failure)(Call *call); // Under the lock.
  void (*replacement)(void);         // What checked code calls instead, with the function's own type.
  unsigned flags;
  // These tell apart the functions that share a hook.
  unsigned variant;
  const void *details;
} Hooks;

// Where checked code made a call.
typedef struct {
  const SourceFrame *site;
  const void *frame;
  uintptr_t return_address;
} Caller;

struct Call {
  const char *name;
  const Hooks *hooks;
  const void *arguments;
  const ApiImport *import; // Null if CUPTI tells of the call.
  Caller caller;
  const Trace *trace;
  bool is_by_library; // Valid once there is a trace.
  int result;
  bool is_refused; // Checked code gets "invalid value" instead of making the call.
  bool is_held;    // A free that the driver was not told of.
  uint64_t freed_buffer;
  bool is_reported;           // Its failure needs no report of its own.
  Context *context;           // One that it may end.
  Launch launch;              // If it has begun one that is still to be ended.
  void (*finish)(Call *call); // Under the lock, however the call has ended. A hook may set it.
};

// Null outside a call.
Call *current_call(void);

#define ARGUMENTS(call, type) ((const type *)(call)->arguments)
// For a function whose arguments up to this one have a word each.
#define HANDLE_ARGUMENT(call, position) (((void *const *)(call)->arguments)[position])
#define REAL(call, name) ((__typeof__(name) *)(call)->import->function)

// The caller holds the lock.
const Trace *trace_of(Call *call);
// The stream that the call means, with a per-thread default spelt out.
CUstream stream_of(const Call *call, CUstream stream);

// Counts of the calls that can wait for the GPU. A query that finds it busy ends in vain.
typedef struct {
  unsigned long begun, ended, in_vain;
} Waits;

// It needs no lock.
Waits count_waits(void);

void begin_call(Call *call);
void end_call(Call *call, int result);
void set_current_call(Call *call);

void *enter_from_checked_code(ApiImport *import, const SourceFrame *site, const void *arguments);
int leave_from_checked_code(int result);

// Remembers a module that holds checked code. Calls from other modules than these and the program are a
// library's.
void add_checked_module(uintptr_t address_in_it);
