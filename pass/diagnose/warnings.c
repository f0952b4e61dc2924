#include "warnings.h"

#include "diagnose/device/every_time.h"
#include "diagnose/device/witness.h"
#include "diagnose/host/host_code.h"
#include "diagnose/host/sides.h"
#include "records.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

// In values evaluated. All searches spend the unit's effort, and only the first few for an access add to it.
// So the time stays linear, however often a kernel is launched.
enum {
  FIRST_EFFORT = 1000000,
  EFFORT_PER_SEARCH = 1000,
  SEARCH_EFFORT_LIMIT = 100000,
  EARNING_SEARCH_LIMIT = 4
};

struct Warner {
  Unit *unit;
  Unit host_unit;
  Walk host;
  Memo warned;
  long effort;
  unsigned searches; // For the present access.
  bool host_may_fail;
};

static bool is_off(const Unit *unit) { return unit->compiler->silenced_kinds == UINT32_MAX; }

Warner *warner_create(Unit *unit) {
  Warner *warner = calloc(1, sizeof *warner);
  if (!warner) abort();
  *warner = (Warner){.unit = unit, .effort = FIRST_EFFORT};
  LLVMModuleRef host_code = is_off(unit) ? NULL : unit->compiler->host_code(unit->compiler);
  warner->host_may_fail = !host_code || sides_may_differ(host_code);
  if (!host_code) return warner;
  warner->host_unit = unit_open(host_code, unit->compiler);
  warner->host = walk_host_code(&warner->host_unit);
  FOR_EACH(finding, warner->host.findings) warn_of(unit, finding, &warner->warned);
  return warner;
}

void warner_destroy(Warner *warner) {
  finish_records(warner->unit->compiler, warner->host_may_fail);
  walk_destroy(&warner->host);
  if (warner->host_unit.module) unit_close(&warner->host_unit);
  hmfree(warner->warned);
  free(warner);
}

static bool is_proven(Setting *setting, Node verdict) {
  return range_contains(RANGE_ZERO, range_in_setting(setting, verdict));
}

static bool fits_argument(Setting *setting, Check check) {
  const LaunchArgument *argument = argument_in_setting(setting, check.root);
  if (!argument) return true;
  Range span = range_apply(RANGE_ADD, range_in_setting(setting, check.span), argument->value.range);
  int64_t size = argument->block.size == UNKNOWN_SIZE ? INT64_MAX : argument->block.size;
  return range_contains(argument->value.base && !argument->block.release ? (Range){0, size - 1} : RANGE_EMPTY,
                        span);
}

// The ranges that decide the checks also clear most accesses here, so that few need a search.
static bool is_suspect(Setting *setting, Check check, bool is_alignment) {
  if (check.stage == DECIDED_AT_COMPILE_TIME) return false;
  RootKind kind = check.root ? root_kind(setting->analysis->roots, check.root) : ROOT_LOADED;
  if (kind == ROOT_ARGUMENT && !argument_in_setting(setting, check.root)) return false;
  if (kind == ROOT_ARGUMENT && !is_alignment) return !fits_argument(setting, check);
  return kind == ROOT_LOADED || kind == ROOT_CONSTANT || !is_proven(setting, check.verdict);
}

static bool search(Warner *warner, Inquiry inquiry, const Access *access, Check check, bool is_alignment,
                   Finding *finding) {
  if (!is_suspect(inquiry.setting, check, is_alignment)) return false;
  if (warner->searches++ < EARNING_SEARCH_LIMIT) warner->effort += EFFORT_PER_SEARCH;
  if (!warner->effort) return false;
  long effort = warner->effort < SEARCH_EFFORT_LIMIT ? warner->effort : SEARCH_EFFORT_LIMIT;
  inquiry.effort = effort;
  inquiry.member = check.root && is_member_marker(check.root) ? check.root : NULL;
  bool is_found = (is_alignment ? find_misaligned_address : find_faulty_address)(&inquiry, access, finding);
  warner->effort -= inquiry.effort > 0 ? effort - inquiry.effort : effort;
  return is_found;
}

static bool find_witness(Warner *warner, Inquiry inquiry, const Access *access, Finding *finding) {
  bool is_found = search(warner, inquiry, access, access->alignment, true, finding) ||
                  search(warner, inquiry, access, access->object, false, finding);
  for (int i = 0; i < MEMBER_NESTING_LIMIT && !is_found; ++i)
    is_found = search(warner, inquiry, access, access->members[i], false, finding);
  return is_found;
}

static bool may_run(Setting *setting, const Access *access) {
  Inquiry inquiry;
  if (range_is_empty(range_in_setting(setting, access->reach))) return false;
  if (!inquiry_create(setting, access->marker, &inquiry)) return true;
  inquiry.effort = SEARCH_EFFORT_LIMIT;
  Trial trial = trial_create(&inquiry, whole_box(&inquiry));
  bool is_possible = may_reach(&trial, block_of(access->marker));
  trial_destroy(&trial);
  return is_possible;
}

// Code under `if (blockDim.x >= 512)`, and code that each known launch skips, is for other launches.
static bool is_meant_to_run(Setting *launches, const Setting *anywhere, const Access *access) {
  bool is_launched = !launches;
  FOR_EACH(setting, launches) is_launched = is_launched || may_run(setting, access);
  return is_launched && may_run(&(Setting){.analysis = anywhere->analysis, .is_least = true}, access);
}

// From the plainest statement to the most particular: every time, in some iteration, in the first thread.
static bool find_in_any_launch(Warner *warner, Setting *anywhere, const Access *access, Finding *finding,
                               Stack *release) {
  Inquiry inquiry;
  if (is_fault_every_time(anywhere, access, finding, release)) return true;
  if (!inquiry_create(anywhere, access->marker, &inquiry)) return false;
  for (; inquiry.first_chosen >= 0; --inquiry.first_chosen)
    if (find_witness(warner, inquiry, access, finding)) return true;
  inquiry.first_chosen = 0;
  inquiry.chooses_thread = true;
  return is_kernel(anywhere->analysis->function) && find_witness(warner, inquiry, access, finding);
}

static bool find_in_launch(Warner *warner, Setting *setting, const Access *access, Finding *finding) {
  Inquiry inquiry;
  if (!inquiry_create(setting, access->marker, &inquiry)) return false;
  inquiry.first_chosen = 0;
  inquiry.chooses_thread = true;
  return find_witness(warner, inquiry, access, finding);
}

static void examine(Warner *warner, Setting *anywhere, Setting *launches, const Access *access) {
  Stack stack = {LLVMInstructionGetDebugLoc(access->marker), NULL};
  Stack release = {0};
  const Finding blank = {.stack = &stack, .flags = access->shape.flags, .alignment = access->shape.alignment};
  Finding finding = blank;
  warner->searches = 0;
  if (find_in_any_launch(warner, anywhere, access, &finding, &release) &&
      is_meant_to_run(launches, anywhere, access)) {
    warn_of(warner->unit, &finding, &warner->warned);
    return;
  }
  FOR_EACH(setting, launches) {
    finding = blank;
    finding.launch = setting->launch->stack;
    if (find_in_launch(warner, setting, access, &finding)) warn_of(warner->unit, &finding, &warner->warned);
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
  long effort = analysis->effort; // The checks that are yet to be made must not get less of it.
  Setting anywhere = {.analysis = analysis};
  Setting *launches = NULL;
  FOR_EACH(launch, is_kernel(analysis->function) ? warner->host.launches : NULL) {
    Setting setting = {.analysis = analysis, .launch = launch};
    if (is_launch_of(launch, name) && is_valid_launch(&setting))
      arrput(launches, setting);
    else
      setting_destroy(&setting);
  }
  FOR_EACH(access, accesses)
    if (has_check_from(access, DECIDED_AT_LAUNCH)) examine(warner, &anywhere, launches, access);
  FOR_EACH(setting, launches) setting_destroy(setting);
  arrfree(launches);
  analysis->effort = effort;
}
