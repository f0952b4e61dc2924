// Decides which forms a function needs, links their calls, and gives each kernel its plan.
#pragma once

#include "subject.h"

// Its plan proves all that can be decided at launch.
void add_twin(Subject *subject);
// A launch that fails a doubtful proof would run the entry, several times slower. This twin checks those
// accesses instead.
void add_cautious_twin(Subject *subject);

void create_forms(Subject *subject);
// Leads the calls that were not inlined to callee forms.
void link_calls(Subject *subject);
void write_plan(Subject *subject);
void install_forms(Subject *subject);
