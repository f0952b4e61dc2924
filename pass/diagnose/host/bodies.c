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

static void append_block(Body *body, const Loop *loop, BasicBlock block) {
  BasicBlock *order = (BasicBlock *)memo_get(&body->orders, KEY(loop));
  arrput(order, block);
  memo_set(&body->orders, KEY(loop), (const void *)order);
}

static void free_orders(Body *body) {
  for (ptrdiff_t i = 0; i < hmlen(body->orders); ++i) {
    BasicBlock *order = (BasicBlock *)body->orders[i].value;
    arrfree(order);
  }
  hmfree(body->orders);
}

// A goto into a loop makes the flow graph irreducible, and so in effect does a second return from setjmp.
static void order_blocks(Body *body, Value function) {
  BasicBlock *pending = postorder(function);
  Memo placed = NULL;
  bool is_reducible = true;
  while (arrlen(pending)) {
    BasicBlock block = arrpop(pending);
    Value terminator = LLVMGetBasicBlockTerminator(block);
    const Loop *loop = shim_loop_of(body->flow, block);
    memo_add(&placed, KEY(block));
    append_block(body, loop, block);
    if (loop && shim_loop_header(loop) == block) append_block(body, shim_parent_loop(loop), block);
    is_reducible &= !LLVMIsACallBrInst(terminator) && !LLVMIsAInvokeInst(terminator);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); ++i) {
      BasicBlock next = LLVMGetSuccessor(terminator, i);
      is_reducible &= !memo_has(&placed, KEY(next)) || shim_dominates(body->flow, next, block);
    }
  }
  FOR_INSTRUCTIONS(instruction, function)
    is_reducible &= !callee_of(instruction) ||
                    !attribute_at(callee_of(instruction), LLVMAttributeFunctionIndex, "returns_twice");
  if (!is_reducible) free_orders(body);
  arrfree(pending);
  hmfree(placed);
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
  if (!has_text_attribute(function, ARCHITECTURE_ATTRIBUTE)) order_blocks(body, function);
  memo_set(&host->bodies_by_function, KEY(function), body);
  arrput(host->bodies, body);
  return body;
}

void body_destroy(Body *body) {
  shim_flow_destroy(body->flow);
  free_orders(body);
  hmfree(body->long_loops);
  free(body);
}
