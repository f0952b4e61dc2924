// With -fgpu-rdc, hands the scope on to a function of another file. The file that defines a function exports
// its callee form. The caller's file has a weak stand-in for that, which calls the function itself, so the
// linker takes the stand-in only if the other file was not checked or had nothing to check.
#pragma once

#include "ir/unit.h"

#define CALLEE_SUFFIX "__gpubounds_checked"

bool exports_callee(const Unit *unit, Value function);
// `name` is the function's.
void export_callee(Unit *unit, Value callee, const char *name);
// The stand-in for a declaration's callee form.
Value stand_in_for(Unit *unit, Value declaration);
// An entry that only calls the callee form, with no scope.
Value build_forwarding_entry(Unit *unit, Value function, Value callee);
