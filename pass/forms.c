#include "forms.h"

#include "common/abi.h"
#include "lower/descriptors.h"
#include "lower/forwarding.h"
#include "lower/installation.h"
#include "lower/scope.h"
#include "normalize/calls.h"
#include "normalize/pointers.h"
#include "plan/writer.h"

#include <stdlib.h>

static Access *copy_table(const Subject *subject) {
  Access *copy = NULL;
  FOR_EACH(access, subject->accesses) arrput(copy, *access);
  return copy;
}

void add_twin(Subject *subject) {
  Twin twin = {.plan_suffix = PLAN_SUFFIX, .suffix = TWIN_SUFFIX, .accesses = copy_table(subject)};
  arrput(subject->twins, twin);
}

// For the twin that takes doubtful proofs: whether it has no check left, or mostly spares those of tiles in
// shared memory, which innermost loops read.
static bool is_worth_compiling(const Access *accesses) {
  int lead = 0;
  bool has_checks = false;
  FOR_EACH(access, accesses) FOR_CHECKS(check, access) {
      has_checks |= check->stage == DECIDED_ON_DEVICE;
      if (check->stage == DECIDED_AT_LAUNCH && check->is_doubtful)
        lead += check->root && address_space(check->root) == ADDRESS_SPACE_SHARED ? 1 : -1;
    }
  return !has_checks || lead > 0;
}

// Two twins of a large kernel take long to compile, and without the cautious one a failed proof would be a
// cliff.
void add_cautious_twin(Subject *subject) {
  enum { SIZE_LIMIT = 5000 };
  Twin twin = {.plan_suffix = CAUTIOUS_SUFFIX PLAN_SUFFIX,
               .suffix = CAUTIOUS_SUFFIX TWIN_SUFFIX,
               .accesses = copy_table(subject)};
  if (!is_worth_compiling(twin.accesses) && grows_beyond(&subject->analysis, SIZE_LIMIT)) {
    postpone_doubtful_checks(subject->twins->accesses);
  } else if (postpone_doubtful_checks(twin.accesses)) {
    arrput(subject->twins, twin);
    return;
  }
  arrfree(twin.accesses);
}

static bool calls_flat_copies(Subject *subject) {
  FOR_INSTRUCTIONS(instruction, subject->function)
    if (flat_callee(&subject->device->copies, instruction)) return true;
  return false;
}

static bool has_checks(Subject *subject, const Access *accesses, Stage first_stage) {
  FOR_EACH(access, accesses)
    if (has_check_from(access, first_stage)) return true;
  FOR_INSTRUCTIONS(instruction, subject->function)
    if (passes_variable_to_other_file(subject->unit, instruction)) return true;
  return calls_flat_copies(subject) || uses_heap(subject->function) ||
         (first_stage == DECIDED_AT_LAUNCH && describe_descriptors(subject->unit, subject->function));
}

static Value add_form(Subject *subject, FormKind kind, const Access *accesses, const Parameters *parameters) {
  Form form = {
      .unit = subject->unit, .sites = &subject->device->sites, .kind = kind, .parameters = parameters};
  arrput(subject->forms, form_create(form, subject->function, accesses, subject->trips));
  return arrlast(subject->forms).function;
}

// Null if it has nothing to check.
static const Form *form_of(const Subject *subject, const Twin *twin) {
  FOR_EACH(form, subject->forms)
    if (form->parameters == &twin->parameters) return form;
  return NULL;
}

static void define_callee(Subject *subject, Value callee) {
  Value declaration = memo_get(&subject->device->callees, KEY(subject->flat));
  if (declaration) {
    LLVMReplaceAllUsesWith(declaration, callee);
    LLVMDeleteFunction(declaration);
  }
  set_name(callee, name_of(subject->flat->original), CALLEE_SUFFIX);
  memo_set(&subject->device->callees, KEY(subject->flat), callee);
}

// With nothing left to check, a kernel's twin is the kernel as the user wrote it.
void create_forms(Subject *subject) {
  bool needs_entry =
      subject->flat->is_entry_point && has_checks(subject, subject->accesses, DECIDED_AT_LAUNCH);
  subject->exports_callee = needs_entry && exports_callee(subject->unit, subject->flat->original);
  if (needs_entry && !subject->exports_callee) add_form(subject, FORM_ENTRY, subject->accesses, NULL);
  if (subject->flat->is_called || subject->exports_callee)
    define_callee(subject, add_form(subject, FORM_CALLEE, subject->accesses, NULL));
  FOR_EACH(twin, subject->twins) {
    twin->parameters = parameters_create(&subject->analysis, twin->accesses);
    if (has_checks(subject, twin->accesses, DECIDED_ON_DEVICE))
      add_form(subject, FORM_TWIN, twin->accesses, &twin->parameters);
  }
}

static Value callee_of_form(Device *device, FlatCopy *flat) {
  if (!memo_has(&device->callees, KEY(flat)))
    memo_set(&device->callees, KEY(flat),
             LLVMAddFunction(device->unit->module, "", LLVMGlobalGetValueType(flat->copy)));
  return memo_get(&device->callees, KEY(flat));
}

void link_calls(Subject *subject) {
  FOR_EACH(form, subject->forms)
    FOR_INSTRUCTIONS(call, form->function) {
      FlatCopy *flat = flat_callee(&subject->device->copies, call);
      if (!flat && !passes_variable_to_other_file(form->unit, call)) continue;
      Value callee = flat ? callee_of_form(subject->device, flat) : stand_in_for(form->unit, callee_of(call));
      build_before(form->unit, call);
      remove_attribute(call, LLVMAttributeFunctionIndex, "memory");
      shim_extend_call(call, callee, (Value[]){inquiry_of(form), scope_of(form)}, 2);
    }
}

static uint32_t describe_accesses(Unit *unit, const FlatCopy *flat) {
  return (flat->has_unchecked_accesses ? PLAN_HAS_UNCHECKED_ACCESSES : 0) |
         describe_descriptors(unit, flat->copy);
}

static uint32_t describe_call_tree(Subject *subject) {
  FlatCopy **callees = flat_callees_of(&subject->device->copies, subject->flat);
  uint32_t flags = describe_accesses(subject->unit, subject->flat);
  FOR_EACH(callee, callees) flags |= describe_accesses(subject->unit, *callee);
  arrfree(callees);
  return flags;
}

// What the runtime has to know of a kernel, whichever form runs.
static uint32_t describe_kernel(Subject *subject) {
  bool calls_out = calls_unknown_code(subject->function);
  uint32_t flags = (calls_out && subject->unit->compiler->is_relocatable ? PLAN_CALLS_OTHER_FILES : 0) |
                   (polls_global_memory(subject->analysis.roots, &subject->trips) ? PLAN_POLLS : 0) |
                   (uses_heap(subject->function) ? PLAN_USES_HEAP : 0) | describe_call_tree(subject) |
                   (subject->forms ? 0 : PLAN_NEEDS_NO_TWIN);
  if (!calls_out && !calls_flat_copies(subject)) return flags;
  subject->device->makes_calls = true;
  return flags | PLAN_TWIN_USES_CHANNEL | PLAN_TWIN_USES_TABLE | PLAN_MAKES_CALLS;
}

static uint32_t describe_twin(const Form *twin) {
  return twin ? PLAN_TWIN_USES_CHANNEL | (twin->looks_up ? PLAN_TWIN_USES_TABLE : 0) : 0;
}

void write_plan(Subject *subject) {
  uint32_t flags = describe_kernel(subject) | (arrlen(subject->twins) > 1 ? PLAN_HAS_CAUTIOUS_TWIN : 0);
  Value sites = site_table_start(subject->unit, &subject->device->sites, ADDRESS_SPACE_GLOBAL);
  FOR_EACH(twin, subject->twins)
    emit_plan(&subject->analysis, twin->accesses, &twin->parameters, subject->flat->original,
              twin->plan_suffix, flags | describe_twin(form_of(subject, twin)), sites);
}

void install_forms(Subject *subject) {
  Value original = subject->flat->original;
  if (subject->exports_callee) {
    Value callee = subject->forms->function;
    export_callee(subject->unit, callee, name_of(original));
    take_place_of(build_forwarding_entry(subject->unit, subject->function, callee), original);
  }
  if (!subject->forms || subject->forms->kind != FORM_ENTRY) return;
  Value entry = subject->forms->function;
  if (!is_kernel(original)) {
    take_place_of(entry, original);
    return;
  }
  install_entry(subject->unit, entry, original,
                polls_global_memory(subject->analysis.roots, &subject->trips));
  FOR_EACH(twin, subject->twins)
    install_twin(form_of(subject, twin) ? form_of(subject, twin)->function : original, entry, twin->suffix);
  if (form_of(subject, subject->twins)) shim_delete_body(original);
}
