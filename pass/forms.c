#include "forms.h"

#include "common/abi.h"
#include "entries.h"
#include "lower/lowering.h"
#include "lower/runaway.h"
#include "normalize/accesses.h"
#include "normalize/intrinsics.h"
#include "normalize/pointers.h"
#include "plan/writer.h"

// ptxas takes more than linear time over a kernel, so a very long one gets no third form.
enum { CAUTIOUS_ACCESS_LIMIT = 256 };
enum { TINY_KERNEL_SIZE = 64 }; // In instructions.

static bool calls_flat_copies(Device *device, Value function) {
  FOR_INSTRUCTIONS(instruction, function)
    if (flat_callee(&device->copies, instruction)) return true;
  return false;
}

static bool has_checks(Device *device, const Subject *subject, Stage first_stage) {
  FOR_EACH(access, subject->accesses)
    if (has_check_from(access, first_stage)) return true;
  return calls_flat_copies(device, subject->analysis.function) || uses_heap(subject->analysis.function);
}

static Value checked_callee(Device *device, FlatCopy *flat);

// Returns whether the function needs the device's table.
static bool add_checks(Device *device, Subject *subject, Emitter emitter) {
  emitter.unit = device->unit;
  emitter.analysis = &subject->analysis;
  emitter.function = subject->analysis.function;
  emitter.sites = &device->sites;
  ScopedCall *calls = NULL;
  FOR_INSTRUCTIONS(instruction, emitter.function) {
    FlatCopy *flat = flat_callee(&device->copies, instruction);
    if (!flat) continue;
    arrput(calls, ((ScopedCall){instruction, checked_callee(device, flat)}));
    subject->is_partly_checked |= memo_has(&device->partly_checked, KEY(flat));
  }
  bool needs_table = instrument_function(&emitter, subject->accesses, calls);
  arrfree(calls);
  return needs_table;
}

static Value checked_callee(Device *device, FlatCopy *flat) {
  Value callee = memo_get(&device->callees, KEY(flat));
  if (callee) return callee;
  Type hidden[] = {LLVMPointerTypeInContext(device->unit->context, ADDRESS_SPACE_LOCAL),
                   device->unit->pointer};
  callee = shim_clone_function(flat->copy, hidden, 2);
  set_name(callee, name_of(flat->original), "__gpubounds_checked");
  memo_set(&device->callees, KEY(flat), callee);
  Subject subject = subject_create(device, callee, false);
  add_checks(device, &subject,
             (Emitter){.first_stage = DECIDED_AT_LAUNCH, .caller_scope = LLVMGetLastParam(callee)});
  if (subject.is_partly_checked) memo_add(&device->partly_checked, KEY(flat));
  subject_destroy(&subject);
  return callee;
}

static size_t count_loaded_roots(Subject *subject) {
  Memo loaded = NULL;
  FOR_EACH(access, subject->accesses) {
    Value *roots = roots_of(access->marker, false);
    FOR_EACH(root, roots)
      if (root_kind(subject->analysis.roots, *root) == ROOT_LOADED) memo_add(&loaded, KEY(*root));
    arrfree(roots);
  }
  size_t count = hmlenu(loaded);
  hmfree(loaded);
  return count;
}

// Returns the flags that the twin's checks add to its plan.
static uint32_t build_twin(Device *device, const FlatCopy *flat, const Interface *interface, bool is_cautious,
                           Value *twin) {
  Type *extra = NULL;
  while (arrlenu(extra) < extra_parameter_count(interface)) arrput(extra, device->unit->i64);
  *twin = shim_clone_function(flat->copy, extra, arrlen(extra));
  arrfree(extra);
  Subject subject = subject_create(device, *twin, is_cautious);
  // In any other kernel, a limit on registers would make the code that does run spill.
  bool is_capped = flat->size <= TINY_KERNEL_SIZE && count_loaded_roots(&subject) == 1;
  bool needs_table =
      add_checks(device, &subject, (Emitter){.first_stage = DECIDED_ON_DEVICE, .interface = interface});
  subject_destroy(&subject);
  if (is_capped) keep_full_occupancy(device->unit, *twin);
  return PLAN_TWIN_USES_CHANNEL | (needs_table ? PLAN_TWIN_USES_TABLE : 0) |
         (subject.is_partly_checked ? PLAN_HAS_UNCHECKED_ACCESSES : 0);
}

// With nothing left to check, the twin is the kernel as the user wrote it.
static Value build_twin_and_plan(Device *device, const FlatCopy *flat, Subject *subject, bool is_cautious,
                                 uint32_t flags) {
  Value twin = flat->original;
  Interface interface = interface_create(&subject->analysis, subject->accesses);
  if (has_checks(device, subject, DECIDED_ON_DEVICE))
    flags |= build_twin(device, flat, &interface, is_cautious, &twin);
  emit_plan(&subject->analysis, subject->accesses, &interface, flat->original,
            is_cautious ? CAUTIOUS_SUFFIX PLAN_SUFFIX : PLAN_SUFFIX, flags,
            site_table_start(device->unit, &device->sites, ADDRESS_SPACE_GLOBAL));
  interface_destroy(&interface);
  return twin;
}

static void add_cautious_twin(Device *device, const FlatCopy *flat, Subject *subject, uint32_t flags) {
  Access *trusting = subject->accesses;
  subject->accesses = NULL;
  FOR_EACH(access, trusting) arrput(subject->accesses, *access);
  distrust_doubtful_proofs(subject->accesses);
  name_twin(build_twin_and_plan(device, flat, subject, true, flags), flat->original,
            CAUTIOUS_SUFFIX TWIN_SUFFIX);
  arrfree(subject->accesses);
  subject->accesses = trusting;
}

// What the runtime has to know of a kernel, whichever form runs.
static uint32_t describe_kernel(Device *device, Subject *subject) {
  Value kernel = subject->analysis.function;
  bool calls_out = calls_unknown_code(kernel);
  uint32_t flags = (calls_out && device->unit->compiler->is_relocatable ? PLAN_CALLS_OTHER_FILES : 0) |
                   (polls_global_memory(&subject->analysis) ? PLAN_POLLS : 0) |
                   (uses_heap(kernel) ? PLAN_USES_HEAP : 0) |
                   (subject->is_partly_checked ? PLAN_HAS_UNCHECKED_ACCESSES : 0);
  if (!calls_out && !calls_flat_copies(device, kernel)) return flags;
  device->makes_calls = true;
  return flags | PLAN_TWIN_USES_CHANNEL | PLAN_TWIN_USES_TABLE | PLAN_MAKES_CALLS;
}

void instrument_kernel(Device *device, const FlatCopy *flat) {
  Value entry = shim_clone_function(flat->copy, NULL, 0);
  Subject subject = subject_create(device, entry, false);
  bool needs_twin = has_checks(device, &subject, DECIDED_AT_LAUNCH);
  uint32_t flags = describe_kernel(device, &subject) | (needs_twin ? 0 : PLAN_NEEDS_NO_TWIN);
  if (has_doubtful_proof(subject.accesses) && arrlen(subject.accesses) <= CAUTIOUS_ACCESS_LIMIT)
    flags |= PLAN_HAS_CAUTIOUS_TWIN;
  Value twin = build_twin_and_plan(device, flat, &subject, false, flags);
  if (flags & PLAN_HAS_CAUTIOUS_TWIN) add_cautious_twin(device, flat, &subject, flags);
  if (needs_twin) {
    add_checks(device, &subject, (Emitter){.first_stage = DECIDED_AT_LAUNCH});
    install_kernel(device->unit, flat->original, entry, twin, flags & PLAN_POLLS);
  }
  subject_destroy(&subject);
  if (!needs_twin) LLVMDeleteFunction(entry);
}

void instrument_other(Device *device, const FlatCopy *flat, bool is_entry) {
  Value checked = shim_clone_function(flat->copy, NULL, 0);
  Subject subject = subject_create(device, checked, false);
  bool is_needed = is_entry && has_checks(device, &subject, DECIDED_AT_LAUNCH);
  if (is_needed) {
    add_checks(device, &subject, (Emitter){.first_stage = DECIDED_AT_LAUNCH});
    take_place_of(checked, flat->original);
  }
  subject_destroy(&subject);
  if (!is_needed) LLVMDeleteFunction(checked);
}
