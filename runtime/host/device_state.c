#include "device_state.h"

#include "common/abi.h"
#include "common/array.h"
#include "device_heap.h"
#include "observer.h"
#include "ordering.h"
#include "quarantine.h"
#include "report/errors.h"
#include "strangers.h"
#include "watchdog.h"

#include <sys/mman.h>
#include <sysexits.h>
#include <unistd.h>

enum { OLD_TABLE_LIMIT = 8 };

static uint64_t move_count;

uint64_t table_moves(void) { return move_count; }

// Going on would leave the program unchecked. A context that has died runs nothing more, though.
static void require(Context *context, bool succeeded) {
  context_enter(context);
  bool is_alive = !succeeded && !driver.cuStreamSynchronize(context->stream);
  context_leave();
  if (!is_alive) return;
  report_note("gpubounds cannot get the few megabytes of GPU memory that it needs to check this program");
  _exit(EX_CONFIG);
}

static CUdeviceptr allocate(Context *context, size_t size) {
  CUdeviceptr memory = allocate_on_device(context, size);
  if (!memory && release_held_blocks()) memory = allocate_on_device(context, size);
  if (!memory) require(context, false);
  return memory;
}

static void write_header(Context *context) {
  copy_to_device(context, context->channel, &context->header, sizeof context->header);
}

static void free_old_tables(Context *context) {
  context_enter(context);
  FOR_EACH(table, context->old_tables) driver.cuMemFree(*table);
  context_leave();
  arrfree(context->old_tables);
}

void note_idle(Context *context) {
  context->has_table_readers = context->table_waits = false;
  if (context->old_tables) free_old_tables(context);
}

static void upload_table(Context *context) {
  TableUpdate update = table_image_update(&context->table);
  if (update.is_rebuilt) {
    // cuMemFree waits for running kernels, so this is put off for as long as the memory is small.
    if (arrlen(context->old_tables) == OLD_TABLE_LIMIT) free_old_tables(context);
    if (context->header.table) arrput(context->old_tables, (CUdeviceptr)context->header.table);
    context->header.table = (const Table *)allocate(context, context->table.capacity);
    ++move_count;
  }
  CUdeviceptr table = (CUdeviceptr)context->header.table;
  const char *bytes = context->table.bytes;
  context_enter(context);
  driver.cuMemcpyHtoDAsync(table + update.appended.start, bytes + update.appended.start, update.appended.size,
                           context->stream);
  FOR_EACH(link, update.links)
    driver.cuMemcpyHtoDAsync(table + link->start, bytes + link->start, link->size, context->stream);
  driver.cuStreamSynchronize(context->stream);
  context_leave();
  if (update.is_rebuilt) write_header(context);
  arrfree(update.links);
}

// The log is the runtime's own memory, and so outlives the context.
static void open_channel(Context *context) {
  void *log = mmap(NULL, sizeof(FaultLog), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CUdeviceptr mapped = 0;
  context_enter(context);
  bool is_mapped = log != MAP_FAILED &&
                   !driver.cuMemHostRegister(log, sizeof(FaultLog), CU_MEMHOSTREGISTER_DEVICEMAP) &&
                   !driver.cuMemHostGetDevicePointer(&mapped, log, 0);
  context_leave();
  require(context, is_mapped);
  if (!is_mapped) return;
  context->log = log;
  context->channel = allocate(context, sizeof(Channel));
  context->header.log = (FaultLog *)mapped;
  // Host memory can be registered, and only the observer is sure to see that.
  if (observer_is_active() && !context->reads_pageable_memory)
    find_host_only_ranges(context->header.host_only);
  upload_table(context);
}

void connect_module(Context *context, CUmodule module) {
  CUdeviceptr variable = 0;
  context_enter(context);
  if (!driver.cuModuleGetGlobal(&variable, NULL, module, CHANNEL_SYMBOL)) {
    keep_watch();
    if (!context->channel) open_channel(context);
    if (!context->header.heap && !driver.cuModuleGetGlobal(&(CUdeviceptr){0}, NULL, module, HEAP_SYMBOL)) {
      context->header.heap = create_heap_record(context);
      write_header(context);
    }
    copy_to_device(context, variable, &context->channel, sizeof context->channel);
  }
  context_leave();
}

void make_room_on_stack(Context *context) {
  enum { GROWTH = 4, GROWTH_LIMIT = 16 << 10 };
  size_t size = 0;
  if (any_capture_is_open() || driver.cuCtxGetLimit(&size, CU_LIMIT_STACK_SIZE) ||
      size <= context->raised_stack_size)
    return;
  context->stack_size = size;
  driver.cuCtxSetLimit(CU_LIMIT_STACK_SIZE,
                       size * GROWTH < size + GROWTH_LIMIT ? size * GROWTH : size + GROWTH_LIMIT);
  driver.cuCtxGetLimit(&context->raised_stack_size, CU_LIMIT_STACK_SIZE);
}

void hold_next_table(void) {
  FOR_EACH(context, all_contexts()) (*context)->table_waits |= (*context)->has_table_readers;
}

void publish_table(Context *context) {
  if (!context->channel) return;
  if (!observer_is_active()) confirm_some_blocks();
  settle_frees();
  // Waiting would break a capture. The table that the queued kernels need then stays a little longer.
  if (context->table_waits && any_capture_is_open()) return;
  if (context->table_waits && !driver.cuCtxSynchronize()) note_idle(context);
  context->has_table_readers = true;
  if (table_image_is_stale(&context->table)) upload_table(context);
}

void invalidate_tables(AddressRange addresses) {
  FOR_EACH(context, all_contexts())
    if (!(*context)->is_gone) table_image_invalidate(&(*context)->table, addresses);
}
