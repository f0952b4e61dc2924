#include "leaks.h"

#include "common/array.h"
#include "heap_leaks.h"
#include "host/blocks/blocks.h"
#include "report/errors.h"
#include "report/options.h"
#include "report/symbols.h"

// Blocks from one line are one leak, whichever way it was reached.
static size_t place_of(const Trace *trace) {
  FOR_EACH(frame, trace->site)
    if (!frame->is_library && frame->file)
      return stbds_hash_string(frame->file, (size_t)frame->line << 16 | frame->column);
  return (uintptr_t)trace;
}

void report_leaks(const Context *context) {
  struct {
    size_t key;
    Error value;
  } *leaks = NULL;
  if (!options.detect_leaks) return;
  Block **blocks = all_blocks();
  FOR_EACH(each, blocks) {
    const Block *block = *each;
    if (!block->is_own || is_freed(block) || (context && block->context != context)) continue;
    size_t place = place_of(block->allocation);
    if (hmgeti(leaks, place) < 0)
      hmput(leaks, place,
            ((Error){.kind = FAULT_LEAK,
                     .function = block->allocator,
                     .address = block->object.base,
                     .frames = frames_of_trace(block->allocation)}));
    Error *leak = &hmgetp(leaks, place)->value;
    leak->size += block->object.size;
    ++leak->count;
  }
  for (ptrdiff_t i = 0; i < hmlen(leaks); ++i) report_error(&leaks[i].value);
  FOR_EACH(each, all_contexts())
    if (!context || *each == context) report_heap_leaks(*each);
  hmfree(leaks);
  arrfree(blocks);
}
