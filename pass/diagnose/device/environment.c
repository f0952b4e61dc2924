#include "environment.h"

#include "normalize/markers.h"
#include "normalize/pointers.h"
#include "normalize/roots.h"
#include "symbolic/ranges.h"
#include "symbolic/translation.h"

#include <string.h>

enum { BLOCK_SIZE_LIMIT = 1024, BLOCK_SPACING_BITS = 44 };

void environment_destroy(Environment *env) { arrfree(env->slots); }

static const LaunchArgument *argument_at(const Environment *env, PlanArgument place) {
  FOR_EACH(argument, env->launch ? env->launch->arguments : NULL) {
    PlanArgument given = argument->place;
    bool is_inside = given.offset <= place.offset && place.offset + place.size <= given.offset + given.size;
    if (given.parameter == place.parameter && is_inside &&
        (given.size == place.size || abstract_equals(argument->value, abstract_number(0))))
      return argument;
  }
  return NULL;
}

const LaunchArgument *launch_argument(Environment *env, Value value) {
  PlanArgument place;
  return env->launch && find_argument(env->analysis->roots, value, &place) ? argument_at(env, place) : NULL;
}

const LaunchArgument *argument_with_base(const Environment *env, const void *base) {
  FOR_EACH(argument, env->launch ? env->launch->arguments : NULL)
    if (argument->value.base == base) return argument;
  return NULL;
}

// Blocks get addresses that are aligned and far apart.
static Range range_of_argument(const Environment *env, const NodeInfo *node) {
  const LaunchArgument *argument = argument_at(env, node->argument);
  if (!argument || !argument->value.base) return argument ? argument->value.range : node->any;
  int64_t number = argument_with_base(env, argument->value.base) - env->launch->arguments + 1;
  return range_apply(RANGE_ADD, argument->value.range, range_of(number << BLOCK_SPACING_BITS));
}

static Range run_node(const Environment *env, Node index) {
  const NodeInfo *nodes = env->analysis->program.nodes;
  const NodeInfo *node = &nodes[index];
  switch (node->kind) {
  case NODE_LAUNCH_VALUE: return range_apply(RANGE_MEET, node->any, env->launch->shape[index]);
  case NODE_ARGUMENT: return range_of_argument(env, node);
  case NODE_STEP: {
    Range second = env->slots[node->step.b];
    // Limits that are only known roughly prove nothing.
    if (node->step.op == RANGE_WITHIN && nodes[node->step.b].kind != NODE_CONSTANT &&
        !range_is_single(second))
      return RANGE_ALL;
    return range_apply(node->step.op, env->slots[node->step.a], second);
  }
  default: return node->any;
  }
}

Range evaluate_node(Environment *env, Node node) {
  if (!env->launch) return range_in_any_launch(&env->analysis->program, node);
  while (arrlenu(env->slots) <= node) {
    Range range = run_node(env, arrlenu(env->slots));
    arrput(env->slots, range);
  }
  return env->slots[node];
}

bool is_valid_launch(Environment *env) {
  int64_t threads = 1;
  for (Node slot = 0; slot < PLAN_LAUNCH_SLOTS; ++slot)
    if (range_is_empty(evaluate_node(env, slot))) return false;
  for (int axis = 0; axis < 3; ++axis) threads *= evaluate_node(env, PLAN_BLOCK + axis).lo;
  return threads <= BLOCK_SIZE_LIMIT;
}

static int64_t single_size(Environment *env, Node node) {
  Range size = evaluate_node(env, node);
  return range_is_single(size) ? size.lo : UNKNOWN_SIZE;
}

bool find_pointee(Environment *env, const void *base, Pointee *pointee) {
  Analysis *analysis = env->analysis;
  const LaunchArgument *argument = argument_with_base(env, base);
  Value root = (Value)base;
  uint64_t size = 0;
  if (argument)
    *pointee = argument->block;
  else if (is_member_marker(root))
    *pointee = (Pointee){OBJECT_MEMBER, member_name(root), .size = (int64_t)member_size(root)};
  else if (is_dynamic_shared(root))
    *pointee = (Pointee){OBJECT_DYNAMIC_SHARED, .size = single_size(env, PLAN_DYNAMIC_SHARED)};
  else if (variable_size(analysis->unit, root, &size))
    *pointee = (Pointee){OBJECT_VARIABLE, variable_name(analysis->unit, root), .size = (int64_t)size};
  else if (!strcmp(callee_name(root), "malloc"))
    *pointee =
        (Pointee){OBJECT_HEAP_BLOCK,
                  .size = single_size(env, bound(analysis, poly_of(analysis, operand(root, 0)), NULL))};
  else
    return false;
  return true;
}
