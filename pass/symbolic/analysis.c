#include "analysis.h"

Analysis analysis_create(Unit *unit, Value function) {
  Roots *roots = roots_create(unit, function);
  return (Analysis){
      .unit = unit, .function = function, .roots = roots, .flow = roots->flow, .program = program_create()};
}

void analysis_destroy(Analysis *analysis) {
  roots_destroy(analysis->roots);
  program_destroy(&analysis->program);
  algebra_destroy(&analysis->algebra);
  hmfree(analysis->values);
  hmfree(analysis->symbols);
  hmfree(analysis->guards);
  hmfree(analysis->ranges);
  hmfree(analysis->switch_edges);
}
