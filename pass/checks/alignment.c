#include "alignment.h"

#include "profitability.h"
#include "symbolic/congruences.h"
#include "symbolic/symbols.h"
#include "symbolic/translation.h"

static Stage earliest_stage(Analysis *analysis, Access *access) {
  Value root = access->object.root;
  // Several roots are only decided at launch if all are arguments.
  RootKind kind = root                                        ? root_kind(analysis->roots, root)
                  : access->object.stage == DECIDED_AT_LAUNCH ? ROOT_ARGUMENT
                                                              : ROOT_LOADED;
  if (kind == ROOT_LOADED) return DECIDED_ON_DEVICE;
  bool is_object = kind == ROOT_VARIABLE || kind == ROOT_DYNAMIC_SHARED;
  Poly address = is_object ? offset_from(analysis, access->marker, root) : poly_of(analysis, access->marker);
  Misalignment misalignment = misalignment_of(analysis, address, access->shape.alignment);
  access->alignment.verdict = where_reached(analysis, misalignment.node, access->guard);
  access->alignment.is_doubtful = misalignment.may_be_too_strict;
  return stage_of(analysis, access->alignment.verdict,
                  !misalignment.depends_on_thread &&
                      !tests_alignment(analysis, address, access->shape.alignment, access->guard));
}

void decide_alignment(Analysis *analysis, Access *access) {
  access->alignment = (Check){.property = PROPERTY_ALIGNMENT, .root = access->object.root};
  if (access->shape.alignment == 1) return;
  access->alignment.stage = earliest_stage(analysis, access);
  const Loop *loop = shim_loop_of(analysis->flow, block_of(access->marker));
  access->keeps_alignment =
      access->alignment.stage != DECIDED_ON_DEVICE ||
      (loop &&
       !varies_in(analysis,
                  uneven_terms(analysis, poly_of(analysis, access->marker), access->shape.alignment), loop));
}
