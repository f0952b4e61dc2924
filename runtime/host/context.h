// What the runtime keeps for each CUDA context. The caller holds the lock.
#pragma once

#include "driver.h"
#include "report/error.h"
#include "table_image.h"

typedef struct Context {
  CUcontext handle;
  unsigned long long id; // Unlike the handle, it changes with a reset.
  CUdevice device;
  size_t memory_size;
  bool reads_pageable_memory;
  bool is_gone;
  CUstream stream; // The runtime's own, ordered with none of the program's.

  // These exist from the first launch that needs them.
  CUdeviceptr channel;
  ChannelHeader header;
  FaultLog *log;
  uint32_t records_read;
  TableImage table;
  CUdeviceptr *old_tables;              // Kernels that are still running may read them.
  bool has_table_readers;               // Such a kernel was launched since the context was last idle.
  bool table_waits;                     // They must end before the table changes.
  size_t stack_size, raised_stack_size; // As the program set it, and as it is with room for checks.
  size_t heap_size;                     // As the program set it.

  struct {
    const void *key; // The site that allocated.
    Error value;
  } *heap_leaks;
  bool has_noted_overflow, has_noted_abandon;
  CUevent *spare_events;
} Context;

// Null if the thread has none.
Context *current_context(void);
// An array of all that there have been.
Context **all_contexts(void);
void forget_contexts(void);

// Between these the context is current, and the runtime's calls cannot break a stream capture.
void context_enter(Context *context);
void context_leave(void);

// These wait for the copy, and for nothing that the program has started.
bool copy_to_device(Context *context, CUdeviceptr to, const void *from, size_t size);
bool copy_from_device(Context *context, void *to, CUdeviceptr from, size_t size);
// Zeroed. Returns 0 if there is no room.
CUdeviceptr allocate_on_device(Context *context, size_t size);

CUevent record_event(Context *context, CUstream stream);
bool event_has_happened(Context *context, CUevent event);
