// What the parts of the fake driver share. All of it is used under one lock.
#pragma once

#include "common/array.h"
#include "fake_driver.h"

#include <cupti.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

// Defines a driver function, by its exported name. It succeeds unless it calls `require`.
#define API(name) void do_##name(__attribute__((unused)) const name##_params *p)
typedef void Body(const void *parameters);

enum { DEVICE_LIMIT = 4, PARAMETER_LIMIT = 64 };

typedef struct Work Work;

struct CUctx_st {
  uint64_t id;
  CUdevice device;
  CUcontext owner; // Of its memory, modules and limits: itself, or a green context's primary.
  int references;
  CUcontext *peers;
  size_t limits[CU_LIMIT_MAX];
  CUstream legacy;
  Work *last;
};

struct CUstream_st {
  uint64_t id;
  CUcontext context;
  unsigned flags;
  bool is_destroyed;
  Work *last;
  CUgraph capture;
};

// What a stream or a graph's node does.
typedef struct {
  enum { DO_NOTHING, DO_KERNEL, DO_COPY, DO_SET, DO_FREE } kind;
  CUdeviceptr to, from;
  size_t size;
  uint64_t value;   // What is set, or the ID of the block that is freed.
  unsigned element; // The bytes of the value that are set.
  CUDA_KERNEL_NODE_PARAMS kernel;
  struct Grid *grid; // Once the kernel has started.
} Operation;

// calls.c
typedef void Listener(CUpti_CallbackId id, CUpti_CallbackData *call);
EXPORTED extern Listener *fake_listener;
EXPORTED extern const char *const fake_call_names[CUPTI_DRIVER_TRACE_CBID_SIZE];
CUresult dispatch(CUpti_CallbackId id, Body *body, const void *parameters);
void lock(void);
void unlock(void);
uint64_t call_count(void);
bool is_per_thread_call(void);
// Ends the current call with the error, unless the condition holds.
void require(bool condition, CUresult error);
_Noreturn void fail_test(const char *what_the_call_does);
// Zeroed memory that is never freed, so that a stale handle can be recognised.
void *keep(size_t size);
uint64_t new_id(void);

// contexts.c
CUcontext current_context(void);
CUcontext current_context_or_null(void);
CUdevice checked_device(CUdevice device);
bool can_reach(CUcontext context, CUcontext owner);

// queue.c
Work *enqueue(CUstream stream, Operation operation, Work *after);
// Stands for all the work that the stream has to come to.
Work *end_of_stream(CUstream stream);
bool poll_work(Work *work);
void wait_for(Work *work);
void wait_for_context(CUcontext context);
void run_all_work(void);

// streams.c
CUstream new_stream(CUcontext context, unsigned flags);
CUstream stream_of(CUstream handle);
// Queues the operation, or captures it.
void submit(CUstream stream, Operation operation);
// For the calls that the capture modes prohibit.
void forbid_in_capture(void);
void forbid_capture_in(CUcontext context);

// graphs.c
CUgraph new_graph(void);
void add_node(CUgraph graph, Operation operation);

// memory.c
void add_variable(CUdeviceptr start, size_t size, CUcontext context);
void finish_free(CUdeviceptr start, uint64_t id);
void free_memory_of(CUcontext context);

// kernels.c
// Checks the launch, and copies its arguments.
Operation kernel_operation(CUDA_KERNEL_NODE_PARAMS launch);
void fit_stack(CUcontext context, CUfunction function);
// Returns false if the kernel sleeps, and has to be run again.
bool run_kernel(Operation *operation);
