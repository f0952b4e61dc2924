// Chooses the form of a kernel that a launch runs: its twin, its cautious twin, or else its checked entry. A
// form is only chosen where it launches as the unchecked kernel would. The caller holds the lock.
#pragma once

#include "kernels.h"

// Returns null for the entry. Else the twin's proof holds its extra parameters. `values->arguments` may be
// null. Only the entry performs the accesses of a launch that `has_waivers`.
Twin *choose_twin(Kernel *kernel, const LaunchValues *values, bool has_waivers);

// The plan's flags, as they apply to the twin or, if that is null, to the entry.
uint32_t flags_of(const Kernel *kernel, const Twin *twin);

// Call this when the program may have set an attribute of a kernel, which its twins then need too.
void note_attributes_changed(void);
CUfunction function_of_twin(const Kernel *kernel, Twin *twin);

// The form that answers the program's questions on occupancy, or null for the entry.
CUfunction representative_of(Kernel *kernel);

// Fills `arguments` for the twin, with pointers into `extra`. Both arrays must have room.
void gather_twin_arguments(const Twin *twin, void **given, void **arguments, uint64_t *extra);
static inline size_t twin_argument_count(const Twin *twin) {
  return twin->plan->parameter_count + twin->proof.extra_count;
}
