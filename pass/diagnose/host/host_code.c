#include "host_code.h"

#include "bodies.h"
#include "control.h"
#include "cuda_calls.h"
#include "normalize/pointers.h"

#include <stdlib.h>
#include <string.h>

// In instructions. An entry point that finds the unit's budget spent still gets the least.
enum { BUDGET_PER_ENTRY = 1000000, BUDGET_PER_UNIT = 3000000, LEAST_BUDGET = 20000 };

static void mark_callers(HostAnalysis *host) {
  Value *pending = NULL;
  FOR_FUNCTIONS(function, host->unit->module)
    if (is_cuda_function(function)) arrput(pending, function);
  while (arrlen(pending)) {
    Value function = arrpop(pending);
    FOR_USES(use, function) {
      Value user = LLVMIsAInstruction(LLVMGetUser(use));
      if (user && memo_add(&host->leads_to_cuda, KEY(function_of(user)))) arrput(pending, function_of(user));
    }
  }
  arrfree(pending);
}

static bool has_unseen_callers(Value function) {
  FOR_USES(use, function)
    if (callee_of(LLVMGetUser(use)) != function) return true;
  return LLVMGetLinkage(function) == LLVMExternalLinkage || LLVMGetLinkage(function) == LLVMWeakODRLinkage;
}

// When main starts, the variables that this file never changes have their first values.
static Memory memory_at_start(HostAnalysis *host) {
  Memory memory = NULL;
  for (Value global = LLVMGetFirstGlobal(host->unit->module); global; global = LLVMGetNextGlobal(global)) {
    if (LLVMGetLinkage(global) != LLVMExternalLinkage || LLVMIsGlobalConstant(global) ||
        !LLVMGetFirstUse(global) || !is_only_read(global))
      continue;
    AbstractValue address = host_value(&host->evaluator, global);
    FOR_EACH(cell, object_of(address)->initial)
      write_memory(&host->objects, &memory, moved(address, cell->offset), cell->size, cell->value);
  }
  return memory;
}

static bool is_any_object(Evaluator *evaluator, const void *base) {
  (void)evaluator;
  return base;
}

HostAnalysis analyse_host_code(Unit *unit) {
  HostAnalysis host = {.evaluator = {unit->layout, host_value, is_any_object}, .unit = unit};
  Memo started = NULL;
  long budget = BUDGET_PER_UNIT;
  mark_callers(&host);
  FOR_FUNCTIONS(function, unit->module)
    if (memo_has(&host.leads_to_cuda, KEY(function)) && has_unseen_callers(function)) {
      // It knows the most, so it goes first.
      ptrdiff_t position = strcmp(name_of(function), "main") ? arrlen(host.entry_points) : 0;
      arrins(host.entry_points, position, function);
    }
  for (ptrdiff_t i = 0; i < arrlen(host.entry_points); ++i) {
    Value function = host.entry_points[i];
    if (has_text_attribute(function, LIBRARY_ATTRIBUTE) || has_text_attribute(function, KERNEL_ATTRIBUTE) ||
        !memo_add(&started, KEY(function)))
      continue;
    host.budget = budget > BUDGET_PER_ENTRY ? BUDGET_PER_ENTRY
                  : budget > LEAST_BUDGET   ? budget
                                            : LEAST_BUDGET;
    budget -= host.budget;
    run_from(&host, function, strcmp(name_of(function), "main") ? NULL : memory_at_start(&host));
    budget += host.budget;
  }
  hmfree(started);
  return host;
}

void host_analysis_destroy(HostAnalysis *host) {
  FOR_EACH(body, host->bodies) body_destroy(*body);
  FOR_EACH(stack, host->stacks) free(*stack);
  FOR_EACH(launch, host->launches) arrfree(launch->arguments);
  objects_destroy(&host->objects);
  hmfree(host->values);
  hmfree(host->bodies_by_function);
  hmfree(host->leads_to_cuda);
  arrfree(host->bodies);
  arrfree(host->entry_points);
  arrfree(host->stacks);
  arrfree(host->launches);
  arrfree(host->findings);
}
