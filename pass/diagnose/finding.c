#include "finding.h"

#include "ir/locations.h"
#include "records.h"
#include "sentences.h"
#include "shim.h"
#include "silencing.h"

#include <llvm-c/DebugInfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Location *places_of(Unit *unit, const Stack *stack) {
  Location *places = NULL;
  for (; stack; stack = stack->caller)
    for (LLVMMetadataRef frame = stack->location; frame; frame = LLVMDILocationGetInlinedAt(frame)) {
      arrput(places, location_at(unit, frame));
      arrlast(places).function_line = shim_function_line_at(frame);
    }
  return places;
}

// Clang makes a constructor or destructor call another form of itself.
static bool is_variant(const Location *inner, const Location *outer) {
  char *first = shim_demangle(inner->function);
  char *second = shim_demangle(outer->function);
  bool is_same = inner->function != outer->function && !strcmp(first, second);
  free(first);
  free(second);
  return is_same;
}

// A new array of the places that are in the user's own code.
static Location *own_places(Unit *unit, const Stack *stack) {
  Location *own = NULL;
  Location *places = places_of(unit, stack);
  FOR_EACH(place, places)
    if (!place->is_library && place->line && !(own && is_variant(&arrlast(own), place))) arrput(own, *place);
  arrfree(places);
  return own;
}

static void add_notes(const Compiler *compiler, const Location *places, size_t first, const char *text) {
  for (size_t i = first; i < arrlenu(places); ++i)
    compiler->note(compiler, &places[i], i ? "called from here" : text);
}

static void note_stack(Unit *unit, const Stack *stack, const char *text) {
  Location *places = own_places(unit, stack);
  add_notes(unit->compiler, places, 0, text);
  arrfree(places);
}

static void diagnose(Unit *unit, const Finding *finding, const Location *places, const Location *launch) {
  char *sentence = describe_finding(finding);
  char *text = NULL;
  if (asprintf(&text, "%s [gpubounds-%s]", sentence, fault_name(finding->kind)) < 0) abort();
  unit->compiler->warn(unit->compiler, places ? places : launch, text);
  add_notes(unit->compiler, places, 1, NULL);
  note_stack(unit, finding->pointee.allocation, "allocated here");
  if (finding->kind != FAULT_USE_AFTER_SCOPE) note_stack(unit, finding->pointee.release, "freed here");
  Location *ends = finding->kind == FAULT_USE_AFTER_SCOPE ? own_places(unit, finding->pointee.release) : NULL;
  if (ends) unit->compiler->note(unit->compiler, ends, "its scope ends here");
  arrfree(ends);
  add_notes(unit->compiler, launch, !places, "launched here");
  free(text);
  free(sentence);
}

// A function is also examined without its callers, so a path of calls repeats any that starts within it.
static bool is_new_path(Memo *warned, uintptr_t site, const Location *path) {
  enum { STEP = 1, START };
  const Location *start = &arrlast(path);
  bool is_repeat = memo_has(warned, KEY(site, start->file, start->line, STEP));
  FOR_EACH(step, path) is_repeat |= memo_has(warned, KEY(site, step->file, step->line, START));
  if (is_repeat) return false;
  FOR_EACH(step, path) memo_add(warned, KEY(site, step->file, step->line, STEP));
  return memo_add(warned, KEY(site, start->file, start->line, START));
}

// The instances of a template are one place. Each launch or outermost call that causes the fault has to be
// fixed by itself, but a helper's own fault is the same for all its callers.
static bool is_new(Unit *unit, Memo *warned, const Finding *finding, const Location *places,
                   const Location *launch) {
  const Location *place = places ? places : launch;
  MemoKey key = KEY(place->file, place->line, place->column, finding->kind);
  if (memo_add(warned, key)) memo_set_number(warned, key, hmlenu(*warned));
  uintptr_t site = memo_number(warned, key);
  if (!is_new_path(warned, site, launch ? launch : places)) return false;
  if (launch || unit->compiler->records_path)
    return true; // Each caller may be the one that a change touches.
  char *sentence = describe_finding(finding);
  bool is_first = memo_add(warned, KEY(site, unit_text(unit, sentence, strlen(sentence))));
  free(sentence);
  return is_first;
}

void warn_of(Unit *unit, const Finding *finding, Memo *warned) {
  const Compiler *compiler = unit->compiler;
  Location *places = own_places(unit, finding->stack);
  Location *launch = own_places(unit, finding->launch);
  if ((places || launch) && !is_silenced(compiler, finding->kind, places) &&
      !is_silenced(compiler, finding->kind, launch) && is_new(unit, warned, finding, places, launch)) {
    if (compiler->records_path)
      write_record(unit, finding);
    else
      diagnose(unit, finding, places, launch);
  }
  arrfree(places);
  arrfree(launch);
}
