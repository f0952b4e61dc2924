#include "nodes.h"

#include "common/array.h"
#include "forms.h"
#include "launch.h"

#include <stdlib.h>
#include <string.h>

enum { EXPOSED_NODE_LIMIT = 1 << 16 }; // Beyond it, all count as exposed.

static struct {
  CUgraphNode key;
  bool value;
} *exposed;

void note_node_exposed(CUgraphNode handle) {
  if (hmlen(exposed) < EXPOSED_NODE_LIMIT) hmput(exposed, handle, true);
}

static bool is_exposed(CUgraphNode handle) {
  return hmlen(exposed) == EXPOSED_NODE_LIMIT || hmget(exposed, handle);
}

LaunchValues values_of_node(const CUDA_KERNEL_NODE_PARAMS *parameters) {
  return (LaunchValues){{parameters->gridDimX, parameters->gridDimY, parameters->gridDimZ},
                        {parameters->blockDimX, parameters->blockDimY, parameters->blockDimZ},
                        parameters->sharedMemBytes,
                        parameters->kernelParams};
}

bool read_kernel_node(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS *parameters) {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  return !driver.cuGraphNodeGetType(handle, &type) && type == CU_GRAPH_NODE_TYPE_KERNEL &&
         !driver.cuGraphKernelNodeGetParams(handle, parameters);
}

void node_destroy(KernelNode *node) {
  FOR_EACH(argument, node->parameters.kernelParams) free(*argument);
  arrfree(node->parameters.kernelParams);
  arrfree(node->extra);
}

static bool is_updated_by_device(CUgraphNode handle) {
  CUkernelNodeAttrValue attribute = {0};
  driver.cuGraphKernelNodeGetAttribute(handle, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &attribute);
  return attribute.deviceUpdatableKernelNode.deviceUpdatable;
}

static bool copy_arguments(KernelNode *node, void **given) {
  for (uint32_t i = 0; i < node->kernel->twin.plan->parameter_count; ++i) {
    size_t size = 0;
    if (!given || driver.cuFuncGetParamInfo(node->kernel->entry, i, &(size_t){0}, &size)) return false;
    arrput(node->parameters.kernelParams, memcpy(allocate_zeroed(size), given[i], size));
  }
  return true;
}

KernelNode node_create(CUgraphNode handle, const CUDA_KERNEL_NODE_PARAMS *parameters, bool can_change) {
  KernelNode node = {.handle = handle, .kernel = kernel_of_node(parameters), .parameters = *parameters};
  node.parameters.kernelParams = NULL;
  if (!node.kernel) return node;
  prepare_kernel(node.kernel, flags_of(node.kernel, NULL));
  node.can_change = can_change && node.kernel->twin.function && !parameters->extra &&
                    !is_updated_by_device(handle) && copy_arguments(&node, parameters->kernelParams);
  return node;
}

static CUresult set_node(CUgraphExec executable, const KernelNode *node,
                         const CUDA_KERNEL_NODE_PARAMS *parameters) {
  context_enter(node->kernel->context);
  CUresult result = executable ? driver.cuGraphExecKernelNodeSetParams(executable, node->handle, parameters)
                               : driver.cuGraphKernelNodeSetParams(node->handle, parameters);
  context_leave();
  return result;
}

void put_entry(CUgraphExec executable, KernelNode *node) {
  if (node->twin) set_node(executable, node, &node->parameters);
  node->twin = NULL;
}

static void put_twin(CUgraphExec executable, KernelNode *node, Twin *twin) {
  size_t count = twin->proof.extra_count;
  proof_set_table(&twin->proof, node->kernel->context->header.table);
  if (node->twin == twin && (!count || !memcmp(node->extra, twin->proof.extra, count * sizeof *node->extra)))
    return;
  void *arguments[twin_argument_count(twin) + 1];
  arrsetlen(node->extra, count);
  gather_twin_arguments(twin, node->parameters.kernelParams, arguments, node->extra);
  CUDA_KERNEL_NODE_PARAMS parameters = node->parameters;
  parameters.func = function_of_twin(node->kernel, twin);
  parameters.kern = NULL;
  parameters.kernelParams = arguments;
  if (set_node(executable, node, &parameters))
    put_entry(executable, node);
  else
    node->twin = twin;
}

bool put_best_form(CUgraphExec executable, KernelNode *node) {
  Kernel *kernel = node->kernel;
  if (!node->can_change || kernel->context->is_gone) return true;
  if (!executable && is_exposed(node->handle)) return false;
  LaunchValues values = values_of_node(&node->parameters);
  Twin *twin = choose_twin(kernel, &values, kernel->captured_gates);
  if (twin && twin->function != kernel->entry)
    put_twin(executable, node, twin);
  else
    put_entry(executable, node);
  return kernel->twin.is_stable &&
         (kernel->twin.holds || !kernel->cautious.plan || kernel->cautious.is_stable);
}
