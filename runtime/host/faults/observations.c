#include "observations.h"

#include "host/blocks/identify.h"
#include "host/blocks/provenance.h"
#include "host/blocks/tombstones.h"
#include "host/context/progress.h"
#include "host/context/transfers.h"
#include "host/driver/sight.h"
#include "host/kernels/arguments.h"

static bool blame(Question *access, Object object) {
  access->object = object;
  return true;
}

// The device does not know which pointers the host has derived within their blocks.
static bool judge_crossing(Question *access) {
  Origin origin = origin_of(access->origin);
  Object home = known_object_at(origin.home);
  if (origin.kind == ORIGIN_UNKNOWN) note_crossing(access->origin, access->address);
  if (origin.kind != ORIGIN_IN_PLACE || !object_is_live(home) ||
      object_holds(home, access->address, access->width))
    return false;
  anchor_in_place(access->origin);
  return blame(access, home);
}

// A free in stream order may have come after the kernel, and so may any call that the runtime did not see.
static bool judge_unknown(Context *context, Question *access) {
  Block *block = adopt_block_at(access->address);
  if (block && block->is_hidden && !block->free_stream && sees_all_calls()) {
    show_tombstone(block);
    return blame(access, block->object);
  }
  if ((block && block->source != SOURCE_WILD) || !sees_all_calls()) return false;
  const Block *home = adopt_block_at(access->origin);
  if (home && home->source == SOURCE_ADOPTED) return blame(access, home->object);
  bool has_killed = lasting_error(context) == CUDA_ERROR_ILLEGAL_ADDRESS;
  bool may_have_gone = context->reads_pageable_memory || has_given_fences(context);
  if (!has_killed && (may_have_gone || !is_in_no_mapping(context, access->address))) return false;
  Origin origin = origin_of(access->origin);
  return origin.kind == ORIGIN_ANCHORED ? blame(access, known_object_at(origin.home))
                                        : blame(access, (Object){.kind = OBJECT_WILD});
}

static bool judge_unsettled(const Kernel *kernel, Question *access) {
  Object object = kernel ? largest_argument(kernel, access->origin) : NO_OBJECT;
  return object_is_known(object) && access->address >= object.base &&
         !object_holds(object, access->address, access->width) && blame(access, object);
}

bool judge_observation(Context *context, const Kernel *kernel, Observation observation, Question *access) {
  if (observation == OBSERVED_UNSETTLED) return judge_unsettled(kernel, access);
  if (observation == OBSERVED_CROSSING) return judge_crossing(access);
  return !context->is_gone && !context->is_unreachable && judge_unknown(context, access);
}
