#include "parameters.h"

#include "common/descriptor.h"
#include "common/object.h"
#include "common/subscript.h"
#include "symbolic/translation.h"

#include <assert.h>
#include <string.h>

enum { PARAMETER_BYTES_LIMIT = 4096, SUBSCRIPT_LIMIT = 32 };

ptrdiff_t find_root(Roots *roots, const Parameters *parameters, Value root) {
  PlanArgument argument;
  if (!find_argument(roots, root, &argument)) return -1;
  FOR_EACH(known, parameters->roots)
    if (known->argument.parameter == argument.parameter && known->argument.offset == argument.offset)
      return known - parameters->roots;
  return -1;
}

ptrdiff_t find_subscript(Roots *roots, const Parameters *parameters, Value root, PlanSubscript subscript) {
  subscript.root = find_root(roots, parameters, root);
  FOR_EACH(known, parameters->subscripts)
    if (!memcmp(known, &subscript, sizeof subscript)) return known - parameters->subscripts;
  return -1;
}

unsigned extra_parameter_count(const Parameters *parameters) {
  size_t bytes = arrlenu(parameters->subscripts) * sizeof(IndexRange);
  FOR_EACH(root, parameters->roots) bytes += root->passes_bounds * sizeof(Bounds);
  return bytes / sizeof(uint64_t) + parameters->passes_table + arrlenu(parameters->maps);
}

static size_t parameter_bytes(const Analysis *analysis) {
  enum { MOST_PADDING = 16 };
  size_t bytes = 0;
  for (Value parameter = LLVMGetFirstParam(analysis->function); parameter;
       parameter = LLVMGetNextParam(parameter)) {
    Type type = by_value_type(parameter);
    bytes += LLVMABISizeOfType(analysis->unit->layout, type ? type : LLVMTypeOf(parameter)) + MOST_PADDING;
  }
  return bytes;
}

static ArgumentRoot *add_root(Analysis *analysis, Parameters *parameters, Value pointer,
                              const Access *access) {
  ptrdiff_t known = find_root(analysis->roots, parameters, pointer);
  if (known >= 0) return &parameters->roots[known];
  ArgumentRoot root = {.span = constant(analysis, RANGE_EMPTY),
                       .reach = constant(analysis, RANGE_EMPTY),
                       .first_access = access};
  if (!find_argument(analysis->roots, pointer, &root.argument)) return NULL;
  root.pointer = poly_symbol(poly_of(analysis, pointer))->node;
  arrput(parameters->roots, root);
  return &arrlast(parameters->roots);
}

static void add_subscript(Roots *roots, Parameters *parameters, const Access *access) {
  PlanSubscript shape = access->subscript.shape;
  if (!shape.width || arrlen(parameters->subscripts) == SUBSCRIPT_LIMIT ||
      find_subscript(roots, parameters, access->object.root, shape) >= 0)
    return;
  shape.root = find_root(roots, parameters, access->object.root);
  arrput(parameters->subscripts, shape);
}

static void add_boxes(Analysis *analysis, Parameters *parameters) {
  PlanArgument map;
  FOR_INSTRUCTIONS(marker, analysis->function)
    if (read_box_marker(marker, &map)) poly_of(analysis, marker);
  FOR_EACH(node, analysis->program.nodes)
    if (node->kind == NODE_ARGUMENT && node->argument.size == TENSOR_MAP_BYTES)
      arrput(parameters->maps, node->argument);
}

Parameters parameters_create(Analysis *analysis, const Access *accesses) {
  Parameters parameters = {0};
  add_boxes(analysis, &parameters);
  size_t own_bytes = parameter_bytes(analysis);
  FOR_EACH(access, accesses) {
    const Value *pointers =
        has_check_from(access, DECIDED_AT_LAUNCH) ? all_roots(analysis->roots, access->marker) : NULL;
    FOR_EACH(pointer, pointers) {
      bool has_room = own_bytes + extra_parameter_count(&parameters) * sizeof(uint64_t) + sizeof(Bounds) +
                          sizeof(IndexRange) <=
                      PARAMETER_BYTES_LIMIT;
      parameters.passes_table |= has_room && root_kind(analysis->roots, *pointer) == ROOT_LOADED;
      ArgumentRoot *root = add_root(analysis, &parameters, *pointer, access);
      // A span is only judged for the roots that the plan lists.
      assert(root || access->object.stage != DECIDED_AT_LAUNCH ||
             root_kind(analysis->roots, *pointer) != ROOT_ARGUMENT);
      if (!root) continue;
      if (access->object.stage == DECIDED_AT_LAUNCH)
        root->span = apply(analysis, RANGE_HULL, root->span, access->object.span);
      else
        root->reach = apply(analysis, RANGE_HULL, root->reach, access->reach);
      if (!has_room ||
          (access->object.stage != DECIDED_ON_DEVICE && access->alignment.stage != DECIDED_ON_DEVICE))
        continue;
      root->passes_bounds = true;
      add_subscript(analysis->roots, &parameters, access);
    }
  }
  return parameters;
}

void parameters_destroy(Parameters *parameters) {
  arrfree(parameters->maps);
  arrfree(parameters->roots);
  arrfree(parameters->subscripts);
}
