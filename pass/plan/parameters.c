#include "parameters.h"

#include "common/object.h"
#include "common/window.h"
#include "normalize/pointers.h"
#include "symbolic/translation.h"

#include <string.h>

enum { PARAMETER_BYTES_LIMIT = 4096, WINDOW_LIMIT = 32 };

ptrdiff_t find_root(Analysis *analysis, const Interface *interface, Value root) {
  PlanArgument argument;
  if (!find_argument(analysis->roots, root, &argument)) return -1;
  FOR_EACH(known, interface->roots)
    if (known->argument.parameter == argument.parameter && known->argument.offset == argument.offset)
      return known - interface->roots;
  return -1;
}

ptrdiff_t find_window(Analysis *analysis, const Interface *interface, Value root, PlanWindow window) {
  window.root = find_root(analysis, interface, root);
  FOR_EACH(known, interface->windows)
    if (!memcmp(known, &window, sizeof window)) return known - interface->windows;
  return -1;
}

unsigned extra_parameter_count(const Interface *interface) {
  size_t bytes = arrlenu(interface->windows) * sizeof(IndexRange);
  FOR_EACH(root, interface->roots) bytes += root->passes_bounds * sizeof(Bounds);
  return bytes / sizeof(uint64_t) + interface->passes_table;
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

static ArgumentRoot *add_root(Analysis *analysis, Interface *interface, Value pointer, const Access *access) {
  ptrdiff_t known = find_root(analysis, interface, pointer);
  if (known >= 0) return &interface->roots[known];
  ArgumentRoot root = {.span = constant(analysis, RANGE_EMPTY),
                       .reach = constant(analysis, RANGE_EMPTY),
                       .first_access = access};
  if (!find_argument(analysis->roots, pointer, &root.argument)) return NULL;
  root.pointer = poly_symbol(poly_of(analysis, pointer))->node;
  arrput(interface->roots, root);
  return &arrlast(interface->roots);
}

static void add_window(Analysis *analysis, Interface *interface, const Access *access) {
  IndexForm form;
  if (arrlen(interface->windows) == WINDOW_LIMIT || !find_index_form(analysis, access, &form) ||
      find_window(analysis, interface, access->object.root, form.window) >= 0)
    return;
  form.window.root = find_root(analysis, interface, access->object.root);
  arrput(interface->windows, form.window);
}

Interface interface_create(Analysis *analysis, const Access *accesses) {
  Interface interface = {0};
  size_t own_bytes = parameter_bytes(analysis);
  FOR_EACH(access, accesses) {
    Value *pointers = has_check_from(access, DECIDED_AT_LAUNCH) ? roots_of(access->marker, false) : NULL;
    FOR_EACH(pointer, pointers) {
      bool has_room = own_bytes + extra_parameter_count(&interface) * sizeof(uint64_t) + sizeof(Bounds) +
                          sizeof(IndexRange) <=
                      PARAMETER_BYTES_LIMIT;
      interface.passes_table |= has_room && root_kind(analysis->roots, *pointer) == ROOT_LOADED;
      ArgumentRoot *root = add_root(analysis, &interface, *pointer, access);
      if (!root) continue;
      if (access->object.stage == DECIDED_AT_LAUNCH)
        root->span = apply(analysis, RANGE_HULL, root->span, access->object.span);
      else
        root->reach = apply(analysis, RANGE_HULL, root->reach, access->reach);
      if (!has_room ||
          (access->object.stage != DECIDED_ON_DEVICE && access->alignment.stage != DECIDED_ON_DEVICE))
        continue;
      root->passes_bounds = true;
      add_window(analysis, &interface, access);
    }
    arrfree(pointers);
  }
  return interface;
}

void interface_destroy(Interface *interface) {
  arrfree(interface->roots);
  arrfree(interface->windows);
}
