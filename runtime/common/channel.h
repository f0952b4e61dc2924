// The memory through which one CUDA context's device code and the runtime talk.
#pragma once

#include "site.h"
#include "table.h"

enum {
  LOG_RECORDS = 4096,
  LOG_TEXT_BYTES = 4 << 20,
  CHANNEL_FAULT_SLOTS = 4 * LOG_RECORDS,
  CHANNEL_THREAD_SLOTS = 1 << 19,
  CHANNEL_HOST_RANGES = 3,
};

typedef struct {
  uint32_t x, y, z;
} Index3;

// The first occurrence of one kind of fault at one site.
typedef struct {
  Object object;
  Site site; // Its links lead into the log's text.
  uint64_t address;
  uint64_t width;
  uint64_t origin;
  Index3 thread, block, block_size, grid_size;
  uint32_t kind;
  uint32_t slot;
  uint32_t is_complete;
} FaultRecord;

// Lives in pinned host memory and holds its own text, so that it can be read after the context has died.
typedef struct {
  uint32_t overflowed;
  uint32_t abandoned; // A thread was ended because a fault seemed to keep it in a loop.
  FaultRecord records[LOG_RECORDS];
  char text[LOG_TEXT_BYTES];
} FaultLog;

typedef struct {
  uint64_t key;
  uint64_t threads;
} FaultSlot;

typedef struct {
  uint64_t start, size;
} AddressRange;

typedef struct {
  const Table *table;
  FaultLog *log;
  struct Heap *heap;
  // Ordinary host memory, where an address that is not in the table is known to be unreadable.
  AddressRange host_only[CHANNEL_HOST_RANGES];
} ChannelHeader;

// Lives in device memory. The host writes the header; the device writes the rest.
typedef struct {
  ChannelHeader header;
  uint64_t unknown_accesses;
  uint64_t faulted_grid; // One more than the %gridid of the latest kernel with a fault.
  uint32_t records_used;
  uint32_t text_used;
  FaultSlot faults[CHANNEL_FAULT_SLOTS];
  uint32_t counted_threads[CHANNEL_THREAD_SLOTS];
} Channel;

// The variables of one device function whose addresses escape, chained to those of its callers.
typedef struct Scope {
  const struct Scope *caller;
  uint64_t count;
  Object objects[];
} Scope;

// A failed comparison, as checked code puts it to the device runtime: at the start of INQUIRY_BYTES of local
// memory.
typedef struct {
  const Site *site;
  uint64_t offset, width;
  uint64_t base, size, origin;
  const Scope *scope;
} Question;

enum { INQUIRY_BYTES = 144 };
