// The memory through which one CUDA context's device code and the runtime talk.
#pragma once

#include "descriptor.h"
#include "fault.h"
#include "site.h"
#include "table.h"

enum {
  LOG_FAULTS = 4096, // Distinct ones.
  // Repeats only enter the ring while it holds fewer than that, so first faults always find room. The rest is
  // for threads that see room at the same time.
  LOG_RECORDS = 4 * LOG_FAULTS,
  LOG_OBSERVATIONS = 4096,
  CHANNEL_LAUNCH_MARKS = 1 << 14,
  CHANNEL_THREAD_MARKS = 1 << 19,
  CHANNEL_HOST_RANGES = 3,
  CHANNEL_TIMELINES = 1024,
  TIMELINE_THAT_STANDS_STILL = 1,
  CHANNEL_WAIVERS = 4096,
  CHANNEL_DESCRIPTORS = 256,
};

// Accesses that the device performs but cannot vouch for. The host judges them.
typedef enum {
  OBSERVED_NOTHING,
  OBSERVED_UNKNOWN,   // The table has nothing at the address.
  OBSERVED_CROSSING,  // It lies in another block than its root does.
  OBSERVED_UNSETTLED, // The table has bounds that were made for a later kernel.
} Observation;

typedef struct {
  uint32_t x, y, z;
} Index3;

// An access that has failed its comparison. Checked code puts it at the start of INQUIRY_BYTES of local
// memory.
typedef struct {
  uint64_t address, origin; // One store writes both. For the origin, see Bounds.
  Site *site;
  uint64_t width;
  Object object; // Checked code gives only its base and size, and only if the origin may be a tag.
} Question;

enum { INQUIRY_BYTES = 128 };
enum { SINK_BYTES = 128 }; // The widest access that __gpubounds_redirect takes.
enum { OUTCOME_IS_WAIVED = 1 << 8 };

// The first fault or observation in one launch of one kind at one site.
typedef struct {
  Question question;
  Index3 thread, block;
  Index3 block_size, grid_size;
  SiteIdentity site;
  uint32_t outcome; // An Observation, or a FaultKind that may have the bit above.
  uint32_t grid;
  uint32_t sequence; // Written last. In the ring, it is one more than the number of records before it.
} FaultRecord;

// Lives in pinned host memory, so that it can be read after the context has died.
typedef struct {
  uint32_t overflowed;
  uint32_t has_observations, has_crossings;
  // The host writes these.
  uint32_t probe;
  uint32_t records_read;
  uint32_t late_updates; // While the header has fewer, the table is older than memory that a kernel may have.
  FaultRecord records[LOG_RECORDS];           // A ring.
  FaultRecord observations[LOG_OBSERVATIONS]; // By a hash of the site and the launch.
} FaultLog;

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
  _Alignas(128) FaultLog *log; // The table has a cache line of its own.
  struct Heap *heap;
  // Ordinary host memory, where an address that is not in the table is known to be unreadable.
  AddressRange host_only[CHANNEL_HOST_RANGES];
  uint32_t late_updates;
  uint32_t waiver_count, timeline_count, descriptor_count;
  uint32_t reserved_shared_bytes;
} ChannelHeader;

// Lives in device memory.
typedef struct {
  // The host writes these.
  ChannelHeader header;
  Waiver waivers[CHANNEL_WAIVERS];
  Descriptor descriptors[CHANNEL_DESCRIPTORS]; // Those that reach beyond a live block.
  // Streams write these, each at the index of its timeline.
  uint32_t fences[CHANNEL_TIMELINES];
  uint32_t open_gates[CHANNEL_TIMELINES];
  // Kernels write these.
  uint64_t unknown_accesses;
  uint32_t faults_seen;
  uint32_t records_used;
  uint64_t recorded_launches[CHANNEL_LAUNCH_MARKS];
  uint32_t counted_threads[CHANNEL_THREAD_MARKS];
} Channel;

// The variables of one device function whose addresses escape, chained to those of its callers.
typedef struct Scope {
  const struct Scope *caller;
  uint64_t count;
  Object objects[];
} Scope;
