// An environment binds a device function's inputs to what the host's code gives for one launch, or to any
// launch, and evaluates the range program on them. An input that the launch leaves open keeps its whole
// range, so every result holds for the real launch.
#pragma once

#include "diagnose/launch.h"
#include "symbolic/analysis.h"

typedef struct {
  Analysis *analysis;
  const Launch *launch;  // Null if none is known.
  Range *slots;          // What the nodes of the range program come to, as far as they were asked for.
  bool has_unit_extents; // The grid and the block are read as having one element, whatever the threads'
                         // indices.
} Environment;

void environment_destroy(Environment *env);

// Whether CUDA could accept the launch's shape.
bool is_valid_launch(Environment *env);
Range evaluate_node(Environment *env, Node node);

// What the launch gives for `value`, if that is an argument of the kernel or a field of one. Else null.
const LaunchArgument *launch_argument(Environment *env, Value value);
// An argument that points into the block `base`, or null.
const LaunchArgument *argument_with_base(const Environment *env, const void *base);

// Describes the object at the base of a known pointer. Returns false if it is none that the compiler knows.
bool find_pointee(Environment *env, const void *base, Pointee *pointee);
