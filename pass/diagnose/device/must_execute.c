#include "must_execute.h"

#include "normalize/accesses.h"
#include "normalize/markers.h"
#include "symbolic/recurrences.h"

#include <string.h>

enum { CALL_DEPTH_LIMIT = 2 };

// Where all paths have to lead: to the access or, with a loop, to that loop's next iteration.
typedef struct {
  Interpreter *interpreter;
  const Loop *loop;
  Memo answers;
} Goal;

static bool may_end_thread(Value instruction, int depth) {
  static const char *const harmless[] = {"vprintf", "malloc", "free"};
  if (!LLVMIsACallInst(instruction) || starts_with(callee_name(instruction), MARKER_PREFIX)) return false;
  const char *assembly = assembly_of(instruction);
  if (assembly) return strstr(assembly, "trap") || strstr(assembly, "exit");
  Value callee = callee_of(instruction);
  if (!callee || attribute_at(callee, LLVMAttributeFunctionIndex, "noreturn")) return true;
  if (LLVMGetIntrinsicID(callee) || starts_with(name_of(callee), "__nv_")) return false;
  for (size_t i = 0; i < sizeof harmless / sizeof *harmless; ++i)
    if (!strcmp(name_of(callee), harmless[i])) return false;
  if (LLVMIsDeclaration(callee) || depth == CALL_DEPTH_LIMIT) return true;
  FOR_INSTRUCTIONS(inner, callee)
    if (LLVMIsAUnreachableInst(inner) || may_end_thread(inner, depth + 1)) return true;
  return false;
}

static bool leads_to_goal(Goal *goal, BasicBlock block);

static bool all_lead_to(Interpreter *interpreter, const Loop *loop, BasicBlock start) {
  Goal goal = {interpreter, loop, NULL};
  bool is_certain = leads_to_goal(&goal, start);
  hmfree(goal.answers);
  return is_certain;
}

static bool finishes_earlier_iterations(Interpreter *interpreter, int position) {
  const Loop *loop = interpreter->query->loops[position];
  Range earlier = {0, interpreter->box.of[position].hi - 1};
  if (range_is_empty(earlier)) return true;
  Interpreter before =
      interpreter_create(interpreter->query, with_counter(interpreter->box, position, earlier));
  bool finishes = all_lead_to(&before, loop, shim_loop_header(loop));
  interpreter_destroy(&before);
  return finishes;
}

static bool edge_leads_to_goal(Goal *goal, BasicBlock from, BasicBlock to) {
  const Query *query = goal->interpreter->query;
  const Loop *entered = loop_headed_by(query->env->analysis, to);
  if (goal->loop && !shim_loop_contains(goal->loop, to)) return false;
  int position = entered && !goal->loop ? position_of(query, entered) : -1;
  if (entered && shim_loop_contains(entered, from)) return position < 0;
  if (position >= 0 && !finishes_earlier_iterations(goal->interpreter, position)) return false;
  return leads_to_goal(goal, to);
}

// A branch that always goes the same way, and must go to `successor` for the access to run, does so.
static bool is_needed_for_access(const Query *query, Value branch, BasicBlock successor) {
  if (query->chooses_thread || is_alternative(query->access->marker)) return false;
  if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch)) return false;
  BasicBlock *predecessors = predecessors_of(successor);
  bool is_only_way = arrlen(predecessors) == 1 &&
                     shim_dominates(query->env->analysis->flow, successor, block_of(query->access->marker));
  arrfree(predecessors);
  return is_only_way && is_independent_of_choice(query, LLVMGetCondition(branch));
}

static bool block_leads_to_goal(Goal *goal, BasicBlock block) {
  Query *query = goal->interpreter->query;
  Value terminator = LLVMGetBasicBlockTerminator(block);
  for (Value at = LLVMGetFirstInstruction(block); at != terminator; at = LLVMGetNextInstruction(at)) {
    if (at == query->access->marker && !goal->loop) return true;
    if (may_end_thread(at, 0)) return false;
  }
  unsigned count = LLVMGetNumSuccessors(terminator);
  for (unsigned i = 0; i < count; ++i)
    if (is_needed_for_access(query, terminator, LLVMGetSuccessor(terminator, i)))
      return may_take(&goal->interpreter->evaluator, terminator, i) &&
             edge_leads_to_goal(goal, block, LLVMGetSuccessor(terminator, i));
  for (unsigned i = 0; i < count; ++i)
    if (may_take(&goal->interpreter->evaluator, terminator, i) &&
        !edge_leads_to_goal(goal, block, LLVMGetSuccessor(terminator, i)))
      return false;
  return count;
}

static bool leads_to_goal(Goal *goal, BasicBlock block) {
  if (memo_has(&goal->answers, KEY(block))) return memo_number(&goal->answers, KEY(block));
  if (!enter_step(goal->interpreter->query)) return false;
  memo_set_number(&goal->answers, KEY(block), false);
  bool is_certain = block_leads_to_goal(goal, block);
  memo_set_number(&goal->answers, KEY(block), is_certain);
  leave_step(goal->interpreter->query);
  return is_certain;
}

bool must_execute(Interpreter *interpreter) {
  const Query *query = interpreter->query;
  if (!may_reach(interpreter, block_of(query->access->marker)) || query->budget < 0) return false;
  if (query->chooses_thread)
    return all_lead_to(interpreter, NULL, LLVMGetEntryBasicBlock(query->env->analysis->function));
  if (query->first_chosen == query->loop_count) return !is_alternative(query->access->marker);
  return finishes_earlier_iterations(interpreter, query->first_chosen) &&
         all_lead_to(interpreter, NULL, shim_loop_header(query->loops[query->first_chosen]));
}
