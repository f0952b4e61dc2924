#include "bodies.h"

#include "normalize/markers.h"

#include <stdlib.h>

typedef struct {
  BasicBlock block;
  unsigned next_successor;
} Visit;

static BasicBlock *postorder(Value function) {
  BasicBlock *finished = NULL;
  Visit *open = NULL;
  Memo seen = NULL;
  arrput(open, ((Visit){LLVMGetEntryBasicBlock(function), 0}));
  while (arrlen(open)) {
    Value terminator = LLVMGetBasicBlockTerminator(arrlast(open).block);
    if (arrlast(open).next_successor == LLVMGetNumSuccessors(terminator)) {
      arrput(finished, arrpop(open).block);
      continue;
    }
    BasicBlock next = LLVMGetSuccessor(terminator, arrlast(open).next_successor++);
    if (memo_add(&seen, KEY(next))) arrput(open, ((Visit){next, 0}));
  }
  arrfree(open);
  hmfree(seen);
  return finished;
}

// A goto into a loop leaves no such order, and neither does a second return from setjmp.
static BasicBlock *order_of(const Flow *flow, Value function) {
  BasicBlock *pending = postorder(function);
  BasicBlock *order = NULL;
  Memo placed = NULL;
  bool is_reducible = true;
  while (arrlen(pending)) {
    BasicBlock block = arrpop(pending);
    Value terminator = LLVMGetBasicBlockTerminator(block);
    memo_add(&placed, KEY(block));
    arrput(order, block);
    is_reducible &= !LLVMIsACallBrInst(terminator) && !LLVMIsAInvokeInst(terminator);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); ++i) {
      BasicBlock next = LLVMGetSuccessor(terminator, i);
      is_reducible &= !memo_has(&placed, KEY(next)) || shim_dominates(flow, next, block);
    }
  }
  FOR_INSTRUCTIONS(instruction, function)
    is_reducible &= !callee_of(instruction) ||
                    !attribute_at(callee_of(instruction), LLVMAttributeFunctionIndex, "returns_twice");
  if (!is_reducible) arrfree(order);
  arrfree(pending);
  hmfree(placed);
  return order;
}

Body *body_of(HostAnalysis *host, Value function) {
  Body *body = memo_get(&host->bodies_by_function, KEY(function));
  if (body) return body;
  adopt_variable_names(host->unit, function);
  remove_all_markers(function);
  shim_promote_variables(host->unit->compiler->host_simplifier, function);
  body = calloc(1, sizeof *body);
  if (!body) abort();
  body->flow = shim_flow_create(function);
  if (!has_text_attribute(function, ARCHITECTURE_ATTRIBUTE)) body->order = order_of(body->flow, function);
  memo_set(&host->bodies_by_function, KEY(function), body);
  arrput(host->bodies, body);
  return body;
}

void body_destroy(Body *body) {
  shim_flow_destroy(body->flow);
  arrfree(body->order);
  hmfree(body->long_loops);
  free(body);
}
