#include "forms.h"

#include "common/abi.h"
#include "lower/installation.h"
#include "lower/scope.h"
#include "normalize/calls.h"
#include "plan/writer.h"

#include <stdlib.h>

static bool calls_flat_copies(Subject *subject) {
  FOR_INSTRUCTIONS(instruction, subject->function)
    if (flat_callee(&subject->device->copies, instruction)) return true;
  return false;
}

static bool has_checks(Subject *subject, Stage first_stage) {
  FOR_EACH(access, subject->accesses)
    if (has_check_from(access, first_stage)) return true;
  return calls_flat_copies(subject) || uses_heap(subject->function);
}

static Value add_form(Subject *subject, FormKind kind) {
  Form form = {.unit = subject->unit,
               .sites = &subject->device->sites,
               .kind = kind,
               .parameters = kind == FORM_TWIN ? &subject->parameters : NULL};
  arrput(subject->forms, form_create(form, subject->function, subject->accesses, subject->trips));
  return arrlast(subject->forms).function;
}

static Form *form_of(Subject *subject, FormKind kind) {
  FOR_EACH(form, subject->forms)
    if (form->kind == kind && form->parameters != &subject->cautious_parameters) return form;
  return NULL;
}

static void define_callee(Subject *subject, Value callee) {
  Value declaration = memo_get(&subject->device->callees, KEY(subject->flat));
  if (declaration) {
    LLVMReplaceAllUsesWith(declaration, callee);
    LLVMDeleteFunction(declaration);
  }
  set_name(callee, name_of(subject->flat->original), "__gpubounds_checked");
  memo_set(&subject->device->callees, KEY(subject->flat), callee);
}

// With nothing left to check, a kernel's twin is the kernel as the user wrote it.
void create_forms(Subject *subject) {
  if (subject->flat->is_entry_point && has_checks(subject, DECIDED_AT_LAUNCH)) add_form(subject, FORM_ENTRY);
  if (subject->flat->is_called) define_callee(subject, add_form(subject, FORM_CALLEE));
  if (!is_kernel(subject->function)) return;
  subject->parameters = parameters_create(&subject->analysis, subject->accesses);
  if (has_checks(subject, DECIDED_ON_DEVICE)) add_form(subject, FORM_TWIN);
  if (!subject->cautious) return; // TMP
  subject->cautious_parameters = parameters_create(&subject->analysis, subject->cautious);
  Form form = {.unit = subject->unit,
               .sites = &subject->device->sites,
               .kind = FORM_TWIN,
               .parameters = &subject->cautious_parameters};
  arrput(subject->forms, form_create(form, subject->function, subject->cautious, subject->trips));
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
      if (!flat) continue;
      build_before(form->unit, call);
      shim_extend_call(call, callee_of_form(subject->device, flat),
                       (Value[]){inquiry_of(form), scope_of(form)}, 2);
    }
}

static bool is_partly_checked(Subject *subject) {
  FlatCopy **callees = flat_callees_of(&subject->device->copies, subject->flat);
  bool answer = subject->flat->has_unchecked_accesses;
  FOR_EACH(callee, callees) answer |= (*callee)->has_unchecked_accesses;
  arrfree(callees);
  return answer;
}

// What the runtime has to know of a kernel, whichever form runs.
static uint32_t describe_kernel(Subject *subject) {
  bool calls_out = calls_unknown_code(subject->function);
  uint32_t flags = (calls_out && subject->unit->compiler->is_relocatable ? PLAN_CALLS_OTHER_FILES : 0) |
                   (polls_global_memory(subject->analysis.roots, &subject->trips) ? PLAN_POLLS : 0) |
                   (uses_heap(subject->function) ? PLAN_USES_HEAP : 0) |
                   (is_partly_checked(subject) ? PLAN_HAS_UNCHECKED_ACCESSES : 0) |
                   (subject->forms ? 0 : PLAN_NEEDS_NO_TWIN);
  if (!calls_out && !calls_flat_copies(subject)) return flags;
  subject->device->makes_calls = true;
  return flags | PLAN_TWIN_USES_CHANNEL | PLAN_TWIN_USES_TABLE | PLAN_MAKES_CALLS;
}

static uint32_t describe_twin(const Form *twin) {
  return twin ? PLAN_TWIN_USES_CHANNEL | (twin->looks_up ? PLAN_TWIN_USES_TABLE : 0) : 0;
}

void write_plan(Subject *subject) {
  uint32_t flags = describe_kernel(subject) | (subject->cautious ? PLAN_HAS_CAUTIOUS_TWIN : 0);
  Value sites = site_table_start(subject->unit, &subject->device->sites, ADDRESS_SPACE_GLOBAL);
  emit_plan(&subject->analysis, subject->accesses, &subject->parameters, subject->flat->original, PLAN_SUFFIX,
            flags | describe_twin(form_of(subject, FORM_TWIN)), sites);
  if (subject->cautious) // TMP
    emit_plan(&subject->analysis, subject->cautious, &subject->cautious_parameters, subject->flat->original,
              CAUTIOUS_SUFFIX PLAN_SUFFIX, flags | describe_twin(&arrlast(subject->forms)), sites);
}

void install_forms(Subject *subject) {
  Value original = subject->flat->original;
  const Form *entry = form_of(subject, FORM_ENTRY);
  const Form *twin = form_of(subject, FORM_TWIN);
  if (entry && !is_kernel(original)) take_place_of(entry->function, original);
  if (!entry || !is_kernel(original)) return;
  install_entry(subject->unit, entry->function, original,
                polls_global_memory(subject->analysis.roots, &subject->trips));
  install_twin(twin ? twin->function : original, entry->function, TWIN_SUFFIX);
  if (subject->cautious)
    install_twin(arrlast(subject->forms).function, entry->function, CAUTIOUS_SUFFIX TWIN_SUFFIX); // TMP
  if (twin) shim_delete_body(original);
}
