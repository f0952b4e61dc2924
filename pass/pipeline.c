#include "pipeline.h"

#include "checks/dump.h"
#include "checks/subscripts.h"
#include "diagnose/remarks.h"
#include "forms.h"
#include "lower/deferral.h"
#include "lower/descriptors.h"
#include "lower/enforcement.h"
#include "lower/flush_points.h"
#include "lower/installation.h"
#include "lower/lifetimes.h"
#include "lower/region_copies.h"
#include "lower/rolling.h"
#include "lower/scope.h"
#include "lower/speculation.h"
#include "normalize/field_splitting.h"
#include "normalize/integer_addresses.h"
#include "normalize/load_hoisting.h"
#include "normalize/optional_pointers.h"
#include "normalize/range_merging.h"
#include "normalize/redundant_loads.h"
#include "normalize/select_splitting.h"
#include "normalize/subword_atomics.h"
#include "normalize/unrolling.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void hoist_loads(Subject *subject) {
  hoist_invariant_reads(subject->unit, subject->function,
                        !attribute_at(subject->flat->original, LLVMAttributeFunctionIndex, "optnone"));
}

static void mark_intrinsics(Subject *subject) {
  subject->unchecked = mark_special_accesses(subject->unit, subject->function);
}

static void analyse(Subject *subject) {
  subject->analysis = analysis_create(subject->unit, subject->function);
  subject->accesses = decide_accesses(&subject->analysis);
  subject->flat->has_unchecked_accesses = subject->unchecked;
  FOR_EACH(access, subject->accesses) subject->flat->has_unchecked_accesses |= access->is_exempt;
}

static void drop_static_proofs(Subject *subject) {
  postpone_checks(subject->accesses, DECIDED_AT_COMPILE_TIME);
}
static void drop_launch_proofs(Subject *subject) { postpone_checks(subject->accesses, DECIDED_AT_LAUNCH); }

static void diagnose(Subject *subject) {
  Device *device = subject->device;
  if (!device->warner) return;
  warn_of_accesses(device->warner, &subject->analysis, subject->accesses, name_of(subject->flat->original));
  if (device->unit->compiler->explains)
    explain_accesses(&subject->analysis, subject->accesses, &device->remarked);
  list_unchecked(device->unit, subject->unchecked, &device->remarked);
}

static void count_trips(Subject *subject) { subject->trips = classify_loops(&subject->analysis); }

static void use_subscripts(Subject *subject) {
  FOR_EACH(twin, subject->twins) find_subscripts(subject->analysis.roots, twin->accesses);
}

static void promote_variables(Form *form) {
  shim_promote_variables(form->unit->compiler->simplifier, form->function);
  // Promotion splits variables, and ptxas fails on the debug information of a part that stays in memory.
  shim_drop_fragment_declarations(form->function);
}

enum {
  OPTIONAL = 1, // It removes or moves checks, and can be switched off.
  KERNELS = 2,  // It is only for those.
  TWINS = 4,
  WARNINGS = 8, // Those need it too.
};

// Each has one of the functions.
typedef struct {
  const char *name;
  unsigned flags;
  void (*on_subject)(Subject *subject);
  void (*on_function)(Unit *unit, Value function);
  void (*on_form)(Form *form);
  void (*if_off)(Subject *subject);
} Step;

static const Step steps[] = {
    {"copy-parameters", WARNINGS | KERNELS, .on_function = copy_changed_parameters},
    {"split-fields", WARNINGS | KERNELS | OPTIONAL, .on_function = split_fields},
    {"unroll", KERNELS | OPTIONAL, .on_function = unroll_over_pointers},
    {"merge-loads", WARNINGS | OPTIONAL, .on_function = merge_redundant_loads},
    {"refine-optionals", KERNELS | OPTIONAL, .on_function = refine_optional_pointers},
    {"split-selects", WARNINGS | KERNELS | OPTIONAL, .on_function = split_selects},
    {"hoist-loads", WARNINGS | KERNELS | OPTIONAL, .on_subject = hoist_loads},
    {"mark-intrinsics", WARNINGS, .on_subject = mark_intrinsics},
    {"subword-atomics", WARNINGS, .on_function = check_elements_of_words},
    {"integer-addresses", WARNINGS, .on_function = rebuild_integer_addresses},
    {"merge-ranges", OPTIONAL, .on_function = merge_ranges},

    {"analyse", WARNINGS, .on_subject = analyse},
    {"static-proofs", WARNINGS | OPTIONAL, .if_off = drop_static_proofs},
    {"launch-proofs", WARNINGS | OPTIONAL, .if_off = drop_launch_proofs},
    {"diagnose", WARNINGS, .on_subject = diagnose},
    {"count-trips", KERNELS, .on_subject = count_trips},
    {"twin", KERNELS, .on_subject = add_twin},
    {"cautious-twin", KERNELS | OPTIONAL, .on_subject = add_cautious_twin},
    {"subscripts", KERNELS | OPTIONAL, .on_subject = use_subscripts},

    {"create-forms", .on_subject = create_forms},
    {"cap-registers", TWINS | OPTIONAL, .on_form = keep_full_occupancy},
    {"find-escapes", .on_form = find_escaped_variables},
    {"check-lifetimes", .on_form = check_lifetimes},
    {"version-loops", TWINS | OPTIONAL, .on_form = version_loops},
    {"speculate", TWINS | OPTIONAL, .on_form = choose_speculative_loops},
    {"speculate-twice", TWINS | OPTIONAL, .on_form = allow_second_speculation},
    {"version-runs", TWINS | OPTIONAL, .on_form = version_runs},
    {"compare", .on_form = compare_accesses},
    {"roll-loops", .on_form = keep_judged_loops_rolled},
    {"mark-flushes", TWINS, .on_form = mark_loop_flushes},
    {"check-descriptors", .on_form = check_descriptors},
    {"predicate", .on_form = predicate_accesses},
    {"find-box-sizes", KERNELS, .on_form = find_box_sizes},
    {"track-heap", .on_form = track_heap_calls},
    {"link-calls", .on_subject = link_calls},
    {"fill-scope", .on_form = finish_scope},
    {"extend-lifetimes", .on_form = extend_lifetimes},
    {"copy-regions", TWINS, .on_form = copy_regions},
    {"defer-records", TWINS | OPTIONAL, .on_form = defer_records},
    {"record", TWINS, .on_form = record_at_once},
    {"drop-register-hints", .on_form = drop_register_hints},
    {"promote", .on_form = promote_variables},

    {"write-plan", KERNELS, .on_subject = write_plan},
    {"install", .on_subject = install_forms},
};

#define FOR_STEPS(step)                                                                                      \
  for (const Step *step = steps; (step) < steps + sizeof steps / sizeof *steps; ++(step))

// Returns how many of the list's names are `name` or, with null, how many it has.
static size_t count_in(const char *list, const char *name) {
  size_t count = 0;
  for (size_t length = 0; list && *list; list += length + (list[length] == ',')) {
    length = strcspn(list, ",");
    count += !name || (length == strlen(name) && !strncmp(list, name, length));
  }
  return count;
}

static void check_names(const char *option, const char *list, unsigned flags) {
  size_t known = 0;
  FOR_STEPS(step) known += (step->flags & flags) == flags ? count_in(list, step->name) : 0;
  if (known == count_in(list, NULL)) return;
  (void)fprintf(stderr, "error: gpubounds: %s=%s names an unknown step. It takes", option, list);
  FOR_STEPS(step)
  if ((step->flags & flags) == flags) (void)fprintf(stderr, " %s", step->name);
  (void)fputc('\n', stderr);
  exit(EXIT_FAILURE);
}

void check_step_names(const Compiler *compiler) {
  check_names("disable", compiler->disabled_steps, OPTIONAL);
  check_names("dump", compiler->dumped_steps, 0);
}

static void run_step(Subject *subject, const Step *step) {
  if (count_in(subject->unit->compiler->disabled_steps, step->name)) {
    if (step->if_off) step->if_off(subject);
    return;
  }
  if (step->on_subject) step->on_subject(subject);
  if (step->on_function) step->on_function(subject->unit, subject->function);
  FOR_EACH(form, step->on_form ? subject->forms : NULL)
    if (form->kind == FORM_TWIN || !(step->flags & TWINS)) step->on_form(form);
}

static void dump(Subject *subject, const Step *step) {
  (void)fprintf(stderr, "; *** %s after %s\n", name_of(subject->flat->original), step->name);
  dump_checks(subject->unit, subject->twins ? subject->twins->accesses : subject->accesses);
  if (!subject->forms) LLVMDumpValue(subject->function);
  FOR_EACH(form, subject->forms) LLVMDumpValue(form->function);
}

static void subject_destroy(Subject *subject) {
  FOR_EACH(form, subject->forms) form_destroy(form);
  arrfree(subject->forms);
  FOR_EACH(twin, subject->twins) {
    parameters_destroy(&twin->parameters);
    arrfree(twin->accesses);
  }
  arrfree(subject->twins);
  hmfree(subject->trips);
  arrfree(subject->accesses);
  analysis_destroy(&subject->analysis);
  arrfree(subject->unchecked);
}

void run_pipeline(Device *device, FlatCopy *flat, bool makes_code) {
  Subject subject = {.device = device, .unit = device->unit, .flat = flat, .function = flat->copy};
  FOR_STEPS(step) {
    if ((step->flags & KERNELS && !is_kernel(flat->copy)) || (!makes_code && !(step->flags & WARNINGS)))
      continue;
    run_step(&subject, step);
    if (count_in(device->unit->compiler->dumped_steps, step->name)) dump(&subject, step);
  }
  subject_destroy(&subject);
}
