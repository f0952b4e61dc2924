// What the runtime keeps for each CUDA context. The caller holds the lock.
#pragma once

#include "common/channel.h"
#include "host/driver/driver.h"

// The runtime's own copies: see transfers.h.
typedef struct {
  CUevent last;
  bool are_unmarked; // Some came after that event.
  bool are_pending;
  bool are_stuck; // They have outlasted one wait already.
} Transfers;

// As the program set them, and as they are with room for checks: see limits.h.
typedef struct {
  size_t stack_size, raised_stack_size;
  size_t heap_size;
  bool wants_stack, wants_heap;
} Limits;

typedef struct Context {
  CUcontext handle;
  unsigned long long id; // Unlike the handle, it changes with a reset.
  uint64_t bit;          // No other living context has it. Zero if there are too many.
  CUdevice device;
  size_t memory_size;
  bool reads_pageable_memory;
  bool is_gone;
  bool is_unreachable; // For the moment, a call in it would not return: see waits.h.
  CUstream stream;     // The runtime's own, ordered with none of the program's.
  CUevent *spare_events;
  Transfers transfers;
  Limits limits;

  // These exist from the first checked kernel on: see channel.h.
  CUdeviceptr channel;
  ChannelHeader header;
  FaultLog *log;
  char *staging;
  bool has_run_checks, has_run_unchecked;

  // Each of these belongs to one module, which makes it on first use.
  struct Progress *progress;
  struct DeviceTable *table;
  struct Quarantine *quarantine;
  struct KernelMap *kernels;
  struct Waivers *waivers;
  struct Descriptors *descriptors;
  struct Trials *trials;
  struct Argument *arguments;
  struct LogReader *reader;
  struct HeapLeak *heap_leaks;
} Context;

// Gives a module its part of a context.
void *allocate_zeroed(size_t size);
#define PART_OF(context, part)                                                                               \
  ((context)->part ? (context)->part : ((context)->part = allocate_zeroed(sizeof *(context)->part)))

// These return null if there is none. A green context counts as its primary, whose modules and memory it
// shares.
Context *current_context(void);
Context *context_of_handle(CUcontext handle);
Context *context_of_stream(CUstream stream);

// Arrays: of those that live, and of all that there have been.
Context **living_contexts(void);
Context **all_contexts(void);

void observe_contexts(void (*on_new)(Context *context));
void context_is_gone(Context *context);
// For a forked child.
void forget_contexts(void);

// Between these the context is current, and the runtime's calls cannot break a stream capture. They need no
// lock.
void context_enter(const Context *context);
void context_leave(void);
bool this_thread_is_in_context(void);

size_t free_memory(const Context *context);

// The stream must belong to the context. Null if it fails.
CUevent record_event(Context *context, CUstream stream);
bool record_event_again(Context *context, CUevent event, CUstream stream);
// Also true if it never will, since the context has died.
bool event_has_happened(const Context *context, CUevent event);
void release_event(Context *context, CUevent event);
