#include "observations.h"

#include "host/blocks/identify.h"
#include "host/blocks/provenance.h"
#include "host/blocks/tombstones.h"
#include "host/context/progress.h"
#include "host/context/transfers.h"
#include "host/driver/sight.h"
#include "host/kernels/arguments.h"

static bool convict(FaultRecord *record, FaultKind kind, Object object) {
  record->kind = kind;
  record->object = object;
  return true;
}

// The device does not know which pointers the host has derived within their blocks.
static bool judge_crossing(FaultRecord *record) {
  Origin origin = origin_of(record->origin);
  Object home = known_object_at(origin.home);
  if (origin.kind == ORIGIN_UNKNOWN) note_crossing(record->origin, record->address);
  if (origin.kind != ORIGIN_IN_PLACE || !object_is_live(home) ||
      object_holds(home, record->address, record->width))
    return false;
  anchor_in_place(record->origin);
  return convict(record, FAULT_OUT_OF_BOUNDS, home);
}

// A free in stream order may have come after the kernel, and so may any call that the runtime did not see.
static bool judge_unknown(Context *context, FaultRecord *record) {
  Block *block = adopt_block_at(record->address);
  if (block && block->is_hidden && !block->free_stream && sees_all_calls()) {
    show_tombstone(block);
    return convict(record, FAULT_USE_AFTER_FREE, block->object);
  }
  if ((block && block->source != SOURCE_WILD) || !sees_all_calls()) return false;
  const Block *home = adopt_block_at(record->origin);
  if (home && home->source == SOURCE_ADOPTED) return convict(record, FAULT_OUT_OF_BOUNDS, home->object);
  bool has_killed = lasting_error(context) == CUDA_ERROR_ILLEGAL_ADDRESS;
  bool may_have_gone = context->reads_pageable_memory || has_given_fences(context);
  if (!has_killed && (may_have_gone || !is_in_no_mapping(context, record->address))) return false;
  Origin origin = origin_of(record->origin);
  return origin.kind == ORIGIN_ANCHORED ? convict(record, FAULT_OUT_OF_BOUNDS, known_object_at(origin.home))
                                        : convict(record, FAULT_WILD_POINTER, (Object){.kind = OBJECT_WILD});
}

static bool judge_unsettled(const Kernel *kernel, FaultRecord *record) {
  Object object = kernel ? largest_argument(kernel, record->origin) : NO_OBJECT;
  return object_is_known(object) && record->address >= object.base &&
         !object_holds(object, record->address, record->width) &&
         convict(record, FAULT_OUT_OF_BOUNDS, object);
}

bool convict_observation(Context *context, const Kernel *kernel, FaultRecord *record) {
  if (record->kind == OBSERVED_UNSETTLED) return judge_unsettled(kernel, record);
  if (record->kind == OBSERVED_CROSSING) return judge_crossing(record);
  return !context->is_gone && !context->is_unreachable && judge_unknown(context, record);
}
