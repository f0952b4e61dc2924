#include "writer.h"

#include "common/abi.h"
#include "common/descriptor.h"
#include "ir/site_table.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

static Node launch_verdict(Analysis *analysis, const Access *accesses) {
  Node verdict = constant(analysis, RANGE_EMPTY);
  FOR_EACH(access, accesses) FOR_CHECKS(check, access)
  if (check->stage == DECIDED_AT_LAUNCH) verdict = apply(analysis, RANGE_HULL, verdict, check->verdict);
  return verdict;
}

// Gives each node that the results depend on its slot. Returns a new array, indexed by node.
static uint32_t *assign_slots(const NodeInfo *nodes, const ArgumentRoot *roots, Node verdict, bool *is_used) {
  is_used[verdict] = true;
  FOR_EACH(root, roots) is_used[root->pointer] = is_used[root->span] = is_used[root->reach] = true;
  FOR_EACH(node, nodes)
    is_used[node - nodes] |= node->kind == NODE_ARGUMENT && node->argument.size == TENSOR_MAP_BYTES;
  for (ptrdiff_t node = arrlen(nodes) - 1; node >= 0; --node)
    if (is_used[node] && nodes[node].kind == NODE_STEP)
      is_used[nodes[node].step.a] = is_used[nodes[node].step.b] = true;
  uint32_t *slots = calloc(arrlenu(nodes), sizeof *slots);
  uint32_t count = 0;
  static const NodeKind order[] = {NODE_LAUNCH_VALUE, NODE_ARGUMENT, NODE_CONSTANT, NODE_STEP};
  for (size_t i = 0; i < sizeof order / sizeof *order; ++i)
    for (Node node = 0; node < arrlenu(nodes); ++node)
      if (nodes[node].kind == order[i] && (is_used[node] || node < PLAN_LAUNCH_SLOTS)) slots[node] = count++;
  return slots;
}

static uint32_t write_nodes(SiteTable *bytes, const NodeInfo *nodes, const bool *is_used,
                            const uint32_t *slots, NodeKind kind) {
  uint32_t count = 0;
  for (Node index = 0; index < arrlenu(nodes); ++index) {
    const NodeInfo *node = &nodes[index];
    if (!is_used[index] || node->kind != kind) continue;
    if (kind == NODE_CONSTANT) site_table_append(bytes, &node->any, sizeof(Range));
    if (kind == NODE_ARGUMENT) site_table_append(bytes, &node->argument, sizeof(PlanArgument));
    if (kind == NODE_STEP)
      site_table_append(bytes, &(RangeStep){node->step.op, slots[node->step.a], slots[node->step.b]},
                        sizeof(RangeStep));
    ++count;
  }
  return count;
}

static void write_roots(Unit *unit, SiteTable *bytes, const ArgumentRoot *roots, const uint32_t *slots) {
  size_t position = arrlenu(bytes->bytes);
  FOR_EACH(root, roots)
    site_table_append(bytes,
                      &(PlanRoot){.pointer = slots[root->pointer],
                                  .span = slots[root->span],
                                  .reach = slots[root->reach],
                                  .passes_bounds = root->passes_bounds},
                      sizeof(PlanRoot));
  FOR_EACH(root, roots) {
    const Access *access = root->first_access;
    int64_t width = 0;
    constant_value(access->shape.width, &width);
    site_table_write(unit, bytes, position + offsetof(PlanRoot, first_access),
                     (SiteDescription){LLVMInstructionGetDebugLoc(access->marker), NULL,
                                       access->shape.alignment, access->shape.flags, access->position,
                                       width});
    position += sizeof(PlanRoot);
  }
}

void emit_plan(Analysis *analysis, const Access *accesses, const Parameters *parameters, Value kernel,
               const char *suffix, uint32_t flags, Value sites) {
  const ArgumentRoot *roots = parameters->roots;
  Node verdict = launch_verdict(analysis, accesses);
  const NodeInfo *nodes = analysis->program.nodes;
  bool *is_used = calloc(arrlenu(nodes), sizeof *is_used);
  uint32_t *slots = assign_slots(nodes, roots, verdict, is_used);

  SiteTable bytes = {0};
  Plan plan = {.abi_version = GPUBOUNDS_ABI_VERSION,
               .flags = flags | (parameters->passes_table ? PLAN_TWIN_TAKES_TABLE | PLAN_TWIN_USES_TABLE : 0),
               .parameter_count = LLVMCountParams(kernel),
               .verdict = slots[verdict],
               .subscript_count = arrlenu(parameters->subscripts),
               .root_count = arrlenu(roots)};
  site_table_append(&bytes, NULL, sizeof plan);
  plan.constant_count = write_nodes(&bytes, nodes, is_used, slots, NODE_CONSTANT);
  plan.argument_count = write_nodes(&bytes, nodes, is_used, slots, NODE_ARGUMENT);
  plan.step_count = write_nodes(&bytes, nodes, is_used, slots, NODE_STEP);
  site_table_append(&bytes, parameters->subscripts, plan.subscript_count * sizeof(PlanSubscript));
  write_roots(analysis->unit, &bytes, roots, slots);
  memcpy(bytes.bytes, &plan, sizeof plan);

  Unit *unit = analysis->unit;
  Value fields[] = {unit_words(unit, bytes.bytes, arrlenu(bytes.bytes)), sites};
  Value global = unit_constant(unit, "", LLVMConstStructInContext(unit->context, fields, 2, false),
                               ADDRESS_SPACE_GLOBAL);
  set_name(global, name_of(kernel), suffix);
  LLVMSetLinkage(global,
                 LLVMGetLinkage(kernel) == LLVMExternalLinkage ? LLVMExternalLinkage : LLVMWeakODRLinkage);
  shim_keep_global(global);
  site_table_free(&bytes);
  free(slots);
  free(is_used);
}
