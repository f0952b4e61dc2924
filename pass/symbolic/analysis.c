#include "analysis.h"

Analysis analysis_create(Unit *unit, Value function) {
  return (Analysis){
      .unit = unit, .function = function, .flow = shim_flow_create(function), .program = program_create()};
}

void analysis_destroy(Analysis *analysis) {
  shim_flow_destroy(analysis->flow);
  program_destroy(&analysis->program);
  algebra_destroy(&analysis->algebra);
  hmfree(analysis->values);
  hmfree(analysis->symbols);
  hmfree(analysis->roots);
  hmfree(analysis->guards);
  hmfree(analysis->ranges);
}
