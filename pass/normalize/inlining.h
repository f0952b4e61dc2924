// Makes the private copies that the pass analyses: marked, with their calls inlined, and in SSA form.
// They are the same at every -O, and the original functions stay as they were.
#pragma once

#include "ir/unit.h"

typedef struct FlatCopy {
  Value original, copy;
  size_t size;
  bool is_finished;
  bool is_recursive;
  bool is_inlined;     // Into at least one caller.
  bool is_inert;       // It touches no memory that needs a check, and neither do its callees.
  bool is_entry_point; // A kernel, or a function that may be called through a pointer or from another file.
  bool is_called;      // By an entry point, through calls that were not inlined.
  bool has_unchecked_accesses;
} FlatCopy;

// A zeroed set is empty.
typedef struct {
  FlatCopy **all;
  Memo by_function; // Original and copy both lead to the FlatCopy.
} FlatCopies;

// Calls that could not be inlined lead to other flat copies.
FlatCopy *flat_copy_of(Unit *unit, FlatCopies *copies, Value function);

// The FlatCopy that `call` calls, or null.
FlatCopy *flat_callee(FlatCopies *copies, Value call);

// A new array of those that it calls, directly or not.
FlatCopy **flat_callees_of(FlatCopies *copies, const FlatCopy *caller);

// Gives a kernel's changed by-value parameters a local copy, so that the parameters keep their launch values.
void copy_changed_parameters(Unit *unit, Value kernel);

// For a direct call of its original.
void call_flat_copy(Value call, const FlatCopy *callee);

void delete_flat_copies(FlatCopies *copies);
