#include "warnings.h"

#include "diagnose/device/must_fault.h"
#include "diagnose/device/witness.h"
#include "diagnose/host/host_code.h"
#include "diagnose/host/sides.h"
#include "records.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

// In values evaluated. All searches spend the unit's budget, and only the first few for an access add to it.
// So the time stays linear, however often a kernel is launched.
enum {
  FIRST_BUDGET = 1000000,
  BUDGET_PER_SEARCH = 1000,
  SEARCH_BUDGET_LIMIT = 100000,
  FUNDED_SEARCH_LIMIT = 4
};

struct Warner {
  Unit *unit;
  Unit host_unit;
  HostAnalysis host;
  Memo warned;
  long budget;
  unsigned searches; // For the present access.
  bool host_may_fail;
};

static bool is_off(const Unit *unit) { return unit->compiler->silenced_kinds == UINT32_MAX; }

Warner *warner_create(Unit *unit) {
  Warner *warner = calloc(1, sizeof *warner);
  if (!warner) abort();
  *warner = (Warner){.unit = unit, .budget = FIRST_BUDGET};
  LLVMModuleRef host_code = is_off(unit) ? NULL : unit->compiler->host_code(unit->compiler);
  warner->host_may_fail = !host_code || sides_may_differ(host_code);
  if (!host_code) return warner;
  warner->host_unit = unit_open(host_code, unit->compiler);
  warner->host = analyse_host_code(&warner->host_unit);
  FOR_EACH(finding, warner->host.findings) warn_of(unit, finding, &warner->warned);
  return warner;
}

void warner_destroy(Warner *warner) {
  finish_records(warner->unit->compiler, warner->host_may_fail);
  host_analysis_destroy(&warner->host);
  if (warner->host_unit.module) unit_close(&warner->host_unit);
  hmfree(warner->warned);
  free(warner);
}

static bool fits_argument(Environment *env, const Check *check) {
  const LaunchArgument *argument = launch_argument(env, check->root);
  Range span = range_apply(RANGE_ADD, evaluate_node(env, check->span), argument->value.range);
  int64_t size = argument->block.size == UNKNOWN_SIZE ? INT64_MAX : argument->block.size;
  return range_contains(argument->value.base && !argument->block.release ? (Range){0, size - 1} : RANGE_EMPTY,
                        span);
}

// A pointer that is loaded or passed in has no known object, unless the launch gives it.
static bool may_have_pointee(Environment *env, Value root) {
  RootKind kind = root_kind(env->analysis->roots, root);
  if (kind == ROOT_ARGUMENT) return launch_argument(env, root);
  return kind != ROOT_LOADED || !(LLVMIsALoadInst(root) || LLVMIsAArgument(root));
}

// The ranges that decide the checks also clear most accesses here, so that few need a search.
static bool needs_search(Environment *env, const Access *access, const Check *check) {
  if (check->stage == DECIDED_AT_COMPILE_TIME) return false;
  if (!check->root) {
    FOR_EACH(root, all_roots(env->analysis->roots, access->marker))
      if (may_have_pointee(env, *root)) return true;
    return false;
  }
  if (!may_have_pointee(env, check->root)) return false;
  RootKind kind = root_kind(env->analysis->roots, check->root);
  if (kind == ROOT_ARGUMENT && check->property == PROPERTY_BOUNDS) return !fits_argument(env, check);
  return kind == ROOT_LOADED || kind == ROOT_CONSTANT ||
         !range_contains(RANGE_ZERO, evaluate_node(env, check->verdict));
}

static bool search_within_budget(Warner *warner, Query query, const Check *check, Finding *finding) {
  if (warner->searches++ < FUNDED_SEARCH_LIMIT) warner->budget += BUDGET_PER_SEARCH;
  long budget = query.budget = warner->budget < SEARCH_BUDGET_LIMIT ? warner->budget : SEARCH_BUDGET_LIMIT;
  bool is_found = budget && find_witness(&query, check, finding);
  warner->budget -= query.budget > 0 ? budget - query.budget : budget;
  return is_found;
}

static bool search(Warner *warner, Query query, Finding *finding) {
  FOR_CHECKS(check, query.access) {
    if (needs_search(query.env, query.access, check) && search_within_budget(warner, query, check, finding))
      return true;
  }
  return false;
}

static bool may_run(Environment *env, const Access *access) {
  Query query;
  if (range_is_empty(evaluate_node(env, access->reach))) return false;
  if (!query_create(env, access, &query)) return true;
  query.budget = SEARCH_BUDGET_LIMIT;
  Interpreter interpreter = interpreter_create(&query, whole_box(&query));
  bool is_possible = may_reach(&interpreter, block_of(access->marker));
  interpreter_destroy(&interpreter);
  return is_possible;
}

// Code under `if (blockDim.x >= 512)`, and code that each known launch skips, is for other launches.
static bool is_meant_to_run(Environment *launches, const Environment *any_launch, const Access *access) {
  bool is_launched = !launches;
  FOR_EACH(env, launches) is_launched = is_launched || may_run(env, access);
  return is_launched &&
         may_run(&(Environment){.analysis = any_launch->analysis, .has_unit_extents = true}, access);
}

// From the plainest statement to the most particular: every time, in some iteration, in the first thread.
static bool find_in_any_launch(Warner *warner, Environment *any_launch, const Access *access,
                               Finding *finding, Stack *release) {
  Query query;
  if (!is_alternative(access->marker) && must_fault(any_launch, access, finding, release)) return true;
  if (!query_create(any_launch, access, &query)) return false;
  for (; query.first_chosen >= 0; --query.first_chosen)
    if (search(warner, query, finding)) return true;
  query.first_chosen = 0;
  query.chooses_thread = true;
  return is_kernel(any_launch->analysis->function) && search(warner, query, finding);
}

static bool find_in_launch(Warner *warner, Environment *env, const Access *access, Finding *finding) {
  Query query;
  if (!query_create(env, access, &query)) return false;
  query.first_chosen = 0;
  query.chooses_thread = true;
  return search(warner, query, finding);
}

static void warn_of_access(Warner *warner, Environment *any_launch, Environment *launches,
                           const Access *access) {
  Stack stack = {LLVMInstructionGetDebugLoc(access->marker), NULL};
  Stack release = {0};
  const Finding blank = {.stack = &stack, .flags = access->shape.flags, .alignment = access->shape.alignment};
  Finding finding = blank;
  warner->searches = 0;
  if (find_in_any_launch(warner, any_launch, access, &finding, &release) &&
      is_meant_to_run(launches, any_launch, access)) {
    warn_of(warner->unit, &finding, &warner->warned);
    return;
  }
  FOR_EACH(env, launches) {
    finding = blank;
    finding.launch = env->launch->stack;
    if (find_in_launch(warner, env, access, &finding)) warn_of(warner->unit, &finding, &warner->warned);
  }
}

// With -fgpu-rdc, the name of a kernel that is private to its file gets a suffix.
static bool is_launch_of(const Launch *launch, const char *name) {
  return starts_with(name, launch->kernel) &&
         (!name[strlen(launch->kernel)] || starts_with(name + strlen(launch->kernel), "__intern__") ||
          starts_with(name + strlen(launch->kernel), "__static__"));
}

void warn_of_accesses(Warner *warner, Analysis *analysis, const Access *accesses, const char *name) {
  if (is_off(warner->unit)) return;
  long budget = analysis->budget; // The checks that are yet to be made must not get less of it.
  Environment any_launch = {.analysis = analysis};
  Environment *launches = NULL;
  FOR_EACH(launch, is_kernel(analysis->function) ? warner->host.launches : NULL) {
    Environment env = {.analysis = analysis, .launch = launch};
    if (is_launch_of(launch, name) && is_valid_launch(&env))
      arrput(launches, env);
    else
      environment_destroy(&env);
  }
  FOR_EACH(access, accesses)
    if (has_check_from(access, DECIDED_AT_LAUNCH) && !access->condition)
      warn_of_access(warner, &any_launch, launches, access);
  FOR_EACH(env, launches) environment_destroy(env);
  arrfree(launches);
  analysis->budget = budget;
}
