// The memory through which one CUDA context's device code and the runtime talk.
#pragma once

#include "fault.h"
#include "site.h"
#include "table.h"

enum {
  LOG_FAULTS = 4096,       // Distinct ones.
  LOG_OBSERVATIONS = 1024, // Likewise.
  // First faults may take any place in the ring, and all else only half of it. So they always find room.
  LOG_RECORDS = 2 * LOG_FAULTS,
  LOG_TEXT_BYTES = 4 << 20,
  CHANNEL_FAULT_SLOTS = 4 * LOG_FAULTS,
  CHANNEL_GRID_SLOTS = 1 << 14,
  CHANNEL_THREAD_SLOTS = 1 << 19,
  CHANNEL_HOST_RANGES = 3,
  CHANNEL_TIMELINES = 1024,
  TIMELINE_THAT_STANDS_STILL = 1,
  CHANNEL_WAIVERS = 4096,
};

// Accesses that the device performs but cannot vouch for. They are logged like faults, and the host judges
// them.
enum {
  OBSERVED_UNKNOWN = FAULT_KIND_COUNT, // The table has nothing at the address.
  OBSERVED_CROSSING,                   // It lies in another block than its root does.
  OBSERVED_UNSETTLED,                  // The table has bounds that were made for a later kernel.
};

typedef struct {
  uint32_t x, y, z;
} Index3;

// The first occurrence in one launch of one kind of fault at one site.
typedef struct {
  Object object;
  Site site; // Its links lead into the log's text. They are null unless `is_first`.
  uint64_t address;
  uint64_t width;
  uint64_t origin;
  Index3 thread, block, block_size, grid_size;
  uint32_t grid;
  uint32_t slot;
  uint32_t sequence; // Written last: one more than the number of records before it.
  uint8_t kind;
  bool is_first; // Of all launches.
  bool is_waived;
} FaultRecord;

// Lives in pinned host memory and holds its own text, so that it can be read after the context has died.
typedef struct {
  uint32_t overflowed;
  uint32_t abandoned; // A thread was ended because a fault seemed to keep it in a loop.
  uint32_t has_crossings;
  // The host writes these.
  uint32_t probe;
  uint32_t records_read;
  uint32_t late_updates; // While the header has fewer, the table is older than memory that a kernel may have.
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

// Faults that a suppression covers, and whose accesses are performed while some stream holds the gate open.
typedef struct {
  uint64_t site;  // Zero for any.
  uint64_t width; // Likewise.
  uint32_t kinds; // One bit for each FaultKind.
  uint32_t gate;  // One bit.
} Waiver;

typedef struct {
  const Table *table;
  FaultLog *log;
  struct Heap *heap;
  // Ordinary host memory, where an address that is not in the table is known to be unreadable.
  AddressRange host_only[CHANNEL_HOST_RANGES];
  uint32_t unloads; // Tells apart the sites of modules that had the same addresses in turn.
  uint32_t late_updates;
  uint32_t waiver_count, timeline_count;
  uint32_t reserved_shared_bytes;
} ChannelHeader;

// Lives in device memory.
typedef struct {
  // The host writes these.
  ChannelHeader header;
  Waiver waivers[CHANNEL_WAIVERS];
  // Streams write these, each at the index of its timeline.
  uint32_t fences[CHANNEL_TIMELINES];
  uint32_t open_gates[CHANNEL_TIMELINES];
  // Kernels write these.
  uint64_t unknown_accesses;
  uint64_t faulted_grid;  // One more than the %gridid of the latest kernel with a fault.
  uint32_t has_crossings; // As in the log, which is slow to reach.
  uint32_t faults_seen, observations_seen;
  uint32_t records_used;
  uint32_t text_used;
  FaultSlot faults[CHANNEL_FAULT_SLOTS];
  uint32_t recorded_grids[CHANNEL_GRID_SLOTS];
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
