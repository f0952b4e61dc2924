#include "certainty.h"

#include "normalize/accesses.h"
#include "normalize/markers.h"
#include "symbolic/recurrences.h"

#include <string.h>

enum { CALL_DEPTH_LIMIT = 2 };

// Where all paths have to lead: to the access or, with a loop, to that loop's next iteration.
typedef struct {
  Trial *trial;
  const Loop *loop;
  Memo answers;
} Goal;

static bool may_end_thread(Value instruction, int depth) {
  static const char *const harmless[] = {"vprintf", "malloc", "free"};
  if (!LLVMIsACallInst(instruction) || is_access_marker(instruction)) return false;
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

static bool all_lead_to(Trial *trial, const Loop *loop, BasicBlock start) {
  Goal goal = {trial, loop, NULL};
  bool is_certain = leads_to_goal(&goal, start);
  hmfree(goal.answers);
  return is_certain;
}

static bool finishes_earlier_iterations(Trial *trial, int position) {
  const Loop *loop = trial->inquiry->loops[position];
  Range earlier = {0, trial->box.of[position].hi - 1};
  if (range_is_empty(earlier)) return true;
  Trial before = trial_create(trial->inquiry, with_counter(trial->box, position, earlier));
  bool finishes = all_lead_to(&before, loop, shim_loop_header(loop));
  trial_destroy(&before);
  return finishes;
}

static bool edge_leads_to_goal(Goal *goal, BasicBlock from, BasicBlock to) {
  const Inquiry *inquiry = goal->trial->inquiry;
  const Loop *entered = loop_headed_by(inquiry->setting->analysis, to);
  if (goal->loop && !shim_loop_contains(goal->loop, to)) return false;
  int position = entered && !goal->loop ? position_of(inquiry, entered) : -1;
  if (entered && shim_loop_contains(entered, from)) return position < 0;
  if (position >= 0 && !finishes_earlier_iterations(goal->trial, position)) return false;
  return leads_to_goal(goal, to);
}

// A branch that always goes the same way, and must go to `successor` for the access to run, does so.
static bool is_needed_for_access(const Inquiry *inquiry, Value branch, BasicBlock successor) {
  if (inquiry->chooses_thread || !LLVMIsABranchInst(branch) || !LLVMIsConditional(branch)) return false;
  BasicBlock *predecessors = predecessors_of(successor);
  bool is_only_way = arrlen(predecessors) == 1 &&
                     shim_dominates(inquiry->setting->analysis->flow, successor, block_of(inquiry->marker));
  arrfree(predecessors);
  return is_only_way && is_beyond_choice(inquiry, LLVMGetCondition(branch));
}

static bool leads_to_goal_afresh(Goal *goal, BasicBlock block) {
  Inquiry *inquiry = goal->trial->inquiry;
  Value terminator = LLVMGetBasicBlockTerminator(block);
  for (Value at = LLVMGetFirstInstruction(block); at != terminator; at = LLVMGetNextInstruction(at)) {
    if (at == inquiry->marker && !goal->loop) return true;
    if (may_end_thread(at, 0)) return false;
  }
  unsigned count = LLVMGetNumSuccessors(terminator);
  for (unsigned i = 0; i < count; ++i)
    if (is_needed_for_access(inquiry, terminator, LLVMGetSuccessor(terminator, i)))
      return may_take(&goal->trial->evaluator, terminator, i) &&
             edge_leads_to_goal(goal, block, LLVMGetSuccessor(terminator, i));
  for (unsigned i = 0; i < count; ++i)
    if (may_take(&goal->trial->evaluator, terminator, i) &&
        !edge_leads_to_goal(goal, block, LLVMGetSuccessor(terminator, i)))
      return false;
  return count;
}

static bool leads_to_goal(Goal *goal, BasicBlock block) {
  if (memo_has(&goal->answers, KEY(block))) return memo_number(&goal->answers, KEY(block));
  if (!enter_step(goal->trial->inquiry)) return false;
  memo_set_number(&goal->answers, KEY(block), false);
  bool is_certain = leads_to_goal_afresh(goal, block);
  memo_set_number(&goal->answers, KEY(block), is_certain);
  leave_step(goal->trial->inquiry);
  return is_certain;
}

bool must_reach_access(Trial *trial) {
  const Inquiry *inquiry = trial->inquiry;
  if (!may_reach(trial, block_of(inquiry->marker)) || inquiry->effort < 0) return false;
  if (inquiry->chooses_thread)
    return all_lead_to(trial, NULL, LLVMGetEntryBasicBlock(inquiry->setting->analysis->function));
  return inquiry->first_chosen == inquiry->loop_count ||
         (finishes_earlier_iterations(trial, inquiry->first_chosen) &&
          all_lead_to(trial, NULL, shim_loop_header(inquiry->loops[inquiry->first_chosen])));
}
