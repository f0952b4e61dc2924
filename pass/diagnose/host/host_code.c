#include "host_code.h"

#include "bodies.h"
#include "control.h"
#include "cuda_calls.h"
#include "normalize/pointers.h"

#include <stdlib.h>
#include <string.h>

// In instructions. A start that finds the unit's effort spent still gets the least.
enum { EFFORT_PER_START = 1000000, EFFORT_PER_UNIT = 3000000, LEAST_EFFORT = 20000 };

static void mark_callers(Walk *walk) {
  Value *pending = NULL;
  FOR_FUNCTIONS(function, walk->unit->module)
    if (is_cuda_function(function)) arrput(pending, function);
  while (arrlen(pending)) {
    Value function = arrpop(pending);
    FOR_USES(use, function) {
      Value user = LLVMIsAInstruction(LLVMGetUser(use));
      if (user && memo_add(&walk->leads_to_cuda, KEY(function_of(user)))) arrput(pending, function_of(user));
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
static Memory memory_at_start(Walk *walk) {
  Memory memory = NULL;
  for (Value global = LLVMGetFirstGlobal(walk->unit->module); global; global = LLVMGetNextGlobal(global)) {
    if (LLVMGetLinkage(global) != LLVMExternalLinkage || LLVMIsGlobalConstant(global) ||
        !LLVMGetFirstUse(global) || !is_only_read(global))
      continue;
    Known address = host_value(&walk->evaluator, global);
    FOR_EACH(cell, object_of(address)->initial)
      write_memory(&walk->objects, &memory, moved(address, cell->offset), cell->size, cell->value);
  }
  return memory;
}

static bool is_any_object(Evaluator *evaluator, const void *base) {
  (void)evaluator;
  return base;
}

Walk walk_host_code(Unit *unit) {
  Walk walk = {.evaluator = {unit->layout, host_value, is_any_object}, .unit = unit};
  Memo started = NULL;
  long effort = EFFORT_PER_UNIT;
  mark_callers(&walk);
  FOR_FUNCTIONS(function, unit->module)
    if (memo_has(&walk.leads_to_cuda, KEY(function)) && has_unseen_callers(function)) {
      // It knows the most, so it goes first.
      ptrdiff_t position = strcmp(name_of(function), "main") ? arrlen(walk.unfollowed) : 0;
      arrins(walk.unfollowed, position, function);
    }
  for (ptrdiff_t i = 0; i < arrlen(walk.unfollowed); ++i) {
    Value function = walk.unfollowed[i];
    if (has_text_attribute(function, LIBRARY_ATTRIBUTE) || has_text_attribute(function, KERNEL_ATTRIBUTE) ||
        !memo_add(&started, KEY(function)))
      continue;
    walk.effort = effort > EFFORT_PER_START ? EFFORT_PER_START
                  : effort > LEAST_EFFORT   ? effort
                                            : LEAST_EFFORT;
    effort -= walk.effort;
    run_from(&walk, function, strcmp(name_of(function), "main") ? NULL : memory_at_start(&walk));
    effort += walk.effort;
  }
  hmfree(started);
  return walk;
}

void walk_destroy(Walk *walk) {
  FOR_EACH(body, walk->bodies) body_destroy(*body);
  FOR_EACH(stack, walk->stacks) free(*stack);
  FOR_EACH(launch, walk->launches) arrfree(launch->arguments);
  objects_destroy(&walk->objects);
  hmfree(walk->values);
  hmfree(walk->bodies_by_function);
  hmfree(walk->leads_to_cuda);
  arrfree(walk->bodies);
  arrfree(walk->unfollowed);
  arrfree(walk->stacks);
  arrfree(walk->launches);
  arrfree(walk->findings);
}
