#include "options.h"

#include "diagnose/silencing.h"
#include "ignore_lists.h"
#include "ir/ir.h"

#include <string.h>

// What follows the name, or null for another option.
static const char *value_of(const char *option, const char *name) {
  return starts_with(option, name) ? option + strlen(name) : NULL;
}

static void read_silenced_kinds(Compiler *compiler, const char *kinds) {
  if (!*kinds || !read_kinds(kinds, &compiler->silenced_kinds))
    compiler->error(compiler,
                    "no-warn takes 'all' or a list of kinds such as 'out-of-bounds,misaligned', not '%s'",
                    kinds);
}

void read_option(Compiler *compiler, const char *option) {
  const char *value = NULL;
  if (!strcmp(option, "list-unchecked"))
    compiler->lists_unchecked = true;
  else if (!strcmp(option, "explain"))
    compiler->explains = true;
  else if (!strcmp(option, "warnings-only"))
    compiler->only_warns = true;
  else if (!strcmp(option, "embedded"))
    compiler->makes_module = false;
  else if ((value = value_of(option, "no-warn=")))
    read_silenced_kinds(compiler, value);
  else if ((value = value_of(option, "ignorelist=")))
    read_ignore_list(compiler, value);
  else if ((value = value_of(option, "disable=")))
    compiler->disabled_steps = value;
  else if ((value = value_of(option, "dump=")))
    compiler->dumped_steps = value;
  else if ((value = value_of(option, "records=")))
    compiler->records_path = *value ? value : NULL;
  else
    compiler->error(
        compiler,
        "unknown option '%s'; the options are explain, list-unchecked, warnings-only, no-warn=KINDS, "
        "ignorelist=FILE, disable=STEPS and dump=STEPS",
        option);
}
