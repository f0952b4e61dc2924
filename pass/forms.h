// Decides which forms a function needs, links their calls, and gives each kernel its plan.
#pragma once

#include "subject.h"

void create_forms(Subject *subject);
// Leads the calls that were not inlined to callee forms.
void link_calls(Subject *subject);
void write_plan(Subject *subject);
void install_forms(Subject *subject);
