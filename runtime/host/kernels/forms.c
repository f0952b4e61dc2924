#include "forms.h"

#include "descriptors.h"
#include "host/blocks/identify.h"
#include "host/blocks/provenance.h"
#include "trials.h"

typedef struct {
  Context *context;
  Twin *twin;
} Search;

static uint64_t attributes_version = 1;

void note_attributes_changed(void) { ++attributes_version; }

CUfunction function_of_twin(const Kernel *kernel, Twin *twin) {
  static const CUfunction_attribute settable[] = {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                  CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                                                  CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
                                                  CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
                                                  CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
                                                  CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
                                                  CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE};
  if (twin->attributes_version == attributes_version) return twin->function;
  context_enter(kernel->context);
  for (size_t i = 0; i < sizeof settable / sizeof *settable; ++i) {
    int wanted = 0;
    int present = 0;
    if (!driver.cuFuncGetAttribute(&wanted, settable[i], kernel->entry) &&
        !driver.cuFuncGetAttribute(&present, settable[i], twin->function) && wanted != present)
      driver.cuFuncSetAttribute(twin->function, settable[i], wanted);
  }
  context_leave();
  twin->attributes_version = attributes_version;
  return twin->function;
}

uint32_t flags_of(const Kernel *kernel, const Twin *twin) {
  const uint32_t checks = PLAN_TWIN_USES_CHANNEL | PLAN_TWIN_USES_TABLE;
  if (twin) return twin->plan->flags;
  const Plan *plan = kernel->twin.plan;
  if (!plan) return kernel->is_checked ? checks | PLAN_POLLS | PLAN_USES_HEAP : 0;
  return plan->flags & PLAN_NEEDS_NO_TWIN ? plan->flags : plan->flags | checks;
}

static Object find_argument_object(uint64_t address, void *data) {
  const Search *search = data;
  Object object = identify_argument(search->context, address, &search->twin->is_stable);
  const Block *block = object_is_live(object) ? block_at(address) : NULL;
  search->twin->uses_pool |= block && block->source == SOURCE_POOL;
  // The order of uses and frees is judged by what this very launch uses.
  search->twin->proof.must_be_exact |=
      block && (block->source == SOURCE_POOL || block->source == SOURCE_GRAPH);
  search->twin->uses_pinned |=
      block && (block->source == SOURCE_PINNED || block->source == SOURCE_REGISTERED);
  return object;
}

// The entry will run, and must hold a root to its block where the twin would have.
static void act_on_findings(Twin *twin) {
  for (uint32_t i = 0; i < twin->plan->root_count; ++i) {
    if (twin->proof.findings[i] == ROOT_LEAVES_BLOCK)
      anchor_in_place(root_pointer(&twin->proof, &plan_roots(twin->plan)[i]));
    twin->is_stable &= twin->proof.findings[i] != ROOT_IS_DOUBTFUL;
  }
}

static bool twin_is_safe(Context *context, Twin *twin, const LaunchValues *values) {
  if (proof_take_launch(&twin->proof, values, box_bytes_of_map) && twin->is_stable &&
      twin->blocks_version == blocks_version())
    return twin->holds;
  Search search = {context, twin};
  conclude_trials(context);
  twin->is_stable = true;
  twin->uses_pool = twin->uses_pinned = false;
  twin->holds = proof_holds(&twin->proof, find_argument_object, &search);
  if (twin->proof.must_be_exact && twin->proof.is_widened)
    proof_holds(&twin->proof, find_argument_object, &search);
  if (!twin->holds) act_on_findings(twin);
  twin->blocks_version = blocks_version();
  return twin->holds;
}

static bool can_run(Context *context, Twin *twin, const LaunchValues *values, bool has_waivers) {
  return twin && twin_is_safe(context, twin, values) &&
         (uint64_t)values->block.x * values->block.y * values->block.z <= (uint64_t)twin->most_threads &&
         !(has_waivers && twin->plan->flags & PLAN_TWIN_USES_CHANNEL);
}

static Twin *find_proven_twin(Kernel *kernel, const LaunchValues *values, bool has_waivers) {
  if (can_run(kernel->context, &kernel->twin, values, has_waivers)) return &kernel->twin;
  Twin *cautious = has_waivers ? NULL : cautious_twin(kernel);
  return can_run(kernel->context, cautious, values, false) ? cautious : NULL;
}

Twin *choose_twin(Kernel *kernel, const LaunchValues *values, bool has_waivers) {
  if (!kernel->twin.plan || (!values->arguments && kernel->twin.plan->parameter_count)) return NULL;
  Twin *twin = find_proven_twin(kernel, values, has_waivers);
  return send_suspect_descriptors(kernel, values, twin) ? NULL : twin;
}

static int registers_of(CUfunction function) {
  int registers = 0;
  driver.cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function);
  return registers;
}

// The twin is nearest to the unchecked kernel. But blocks that wait for each other have to be resident all at
// once, whichever form runs, so then the heaviest answers.
CUfunction representative_of(Kernel *kernel) {
  if (!kernel->twin.function) return NULL;
  CUfunction chosen = function_of_twin(kernel, &kernel->twin);
  if (!(kernel->twin.plan->flags & (PLAN_POLLS | PLAN_MAKES_CALLS))) return chosen;
  Twin *cautious = cautious_twin(kernel);
  if (cautious && cautious->function && registers_of(cautious->function) > registers_of(chosen))
    chosen = function_of_twin(kernel, cautious);
  return registers_of(kernel->entry) >= registers_of(chosen) ? NULL : chosen;
}

void gather_twin_arguments(const Twin *twin, void **given, void **arguments, uint64_t *extra) {
  for (uint32_t i = 0; i < twin->plan->parameter_count; ++i) *arguments++ = given[i];
  for (uint32_t i = 0; i < twin->proof.extra_count; ++i) {
    extra[i] = twin->proof.extra[i];
    *arguments++ = &extra[i];
  }
}
