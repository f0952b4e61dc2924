#include "registers.h"

#include "common/array.h"
#include "support/files.h"

#include <stdlib.h>
#include <string.h>

// A multiprocessor has four register files, and each serves its own warps.
enum { REGISTER_FILES = 4, REGISTERS_PER_LANE = 512, REGISTER_GRANULE = 8, WARP_SIZE = 32 };

static long least(long a, long b) { return a < b ? a : b; }

// Of the numbers after `directive`, as in `.maxntid 16, 16, 1`.
static long product_after(const char *head, const char *directive, long otherwise) {
  char *next = strstr(head, directive);
  if (!next) return otherwise;
  long product = strtol(next + strlen(directive), &next, 10);
  while (*next == ',') product *= strtol(next + 1, &next, 10);
  return product > 0 ? product : otherwise;
}

static long limit_of_kernel(const char *head) {
  long threads = product_after(head, "\n.maxntid", product_after(head, "\n.reqntid", 1));
  long warps = (threads + WARP_SIZE - 1) / WARP_SIZE * product_after(head, "\n.minnctapersm", 1);
  long share = REGISTERS_PER_LANE / ((warps + REGISTER_FILES - 1) / REGISTER_FILES);
  return product_after(head, "\n.maxnreg", share / REGISTER_GRANULE * REGISTER_GRANULE);
}

static bool defines_own_function(const char *ptx) {
  static const char ours[] = " __gpubounds_";
  for (const char *head = ptx; (head = strstr(head, ".func ")); ++head)
    if (!memmem(head, strcspn(head, "\n"), ours, strlen(ours)) && head[strcspn(head, "{;")] == '{')
      return true;
  return false;
}

// A kernel needs as many registers as its callees, and with over 64 it cannot have 1024 threads. ptxas gives
// the limit to every function, and then refuses a kernel that calls one and has a lower limit itself.
const char *device_function_limit(const NvccLine *line, const char *ptx_path) {
  enum { ABI_MINIMUM = 24, FULL_OCCUPANCY = 32, MAXIMUM = 255 };
  long limit = strtol(option_value(line, "maxrregcount", "64"), NULL, 10);
  if (limit <= 0) limit = MAXIMUM;
  char *ptx = read_file(ptx_path, NULL);
  // The code behind a check is rare, and must not cost its kernel threads.
  if (ptx && !defines_own_function(ptx)) limit = least(limit, FULL_OCCUPANCY);
  for (char *rest = ptx; rest && (rest = strstr(rest, ".entry "));)
    limit = least(limit, limit_of_kernel(strsep(&rest, "{;")));
  arrfree(ptx);
  return format("--device-function-maxrregcount=%ld", limit < ABI_MINIMUM ? ABI_MINIMUM : limit);
}

// The program's own functions are left to be copied, since the calls that share one copy are slower.
// With shared copies, ptxas ignores `setmaxnreg` and runs asynchronous matrix products one by one.
bool can_share_runtime(const char *ptx_path) {
  char *ptx = read_file(ptx_path, NULL);
  bool answer = ptx && !defines_own_function(ptx) && strstr(ptx, " __gpubounds_find_object") &&
                !strstr(ptx, "setmaxnreg") && !strstr(ptx, "wgmma");
  arrfree(ptx);
  return answer;
}
