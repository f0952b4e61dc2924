#include "targets.h"

#include "support/process.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  const Toolkit *toolkit;
  Target *targets;
  const char *problem;
} Reader;

static const char *number_of(Reader *reader, const char *name) {
  const char *number = has_prefix(name, "sm_") || has_prefix(name, "compute_") ? strchr(name, '_') + 1 : "";
  size_t digits = strspn(number, "0123456789");
  if (reader->problem) return number;
  if (has_prefix(name, "lto_"))
    reader->problem = format("cannot honour %s: only nvcc writes code for link-time optimisation", name);
  else if (!digits || strlen(number) > digits + 1)
    reader->problem = format("'%s' is no GPU architecture; write it as sm_90 or compute_90", name);
  return number;
}

bool is_for_family(const Target *target) { return has_suffix(target->architecture, "f"); }

static void add_code(Reader *reader, const char *architecture, const char *code) {
  const char *number = number_of(reader, architecture);
  Target *target = NULL;
  FOR_EACH(known, reader->targets)
    if (!strcmp(known->architecture, number)) target = known;
  if (!target) {
    arrput(reader->targets, (Target){.architecture = number});
    target = &arrlast(reader->targets);
  }
  number = number_of(reader, code);
  // To nvcc, arch=compute_100f,code=sm_103 means sm_103f.
  if (is_for_family(target) && !number[strspn(number, "0123456789")]) number = format("%sf", number);
  if (has_prefix(code, "compute_"))
    target->keeps_ptx = true;
  else if (!has_word(target->machines, number))
    arrput(target->machines, number);
}

static const char *default_architecture(const Toolkit *toolkit) {
  return toolkit->major < 13 ? "sm_52" : "sm_75";
}

// Machine code for each architecture that nvcc lists, and PTX for the newest major one.
static void add_all_known(Reader *reader, bool only_major) {
  Words command = NULL;
  ADD_WORDS(command, reader->toolkit->nvcc, "--list-gpu-code");
  Words names = split_words(output_of(command, NULL));
  long newest = 0;
  FOR_EACH(name, names) {
    long number = strtol(number_of(reader, *name), NULL, 10);
    if (number % 10 == 0 && number > newest) newest = number;
    if (!only_major || number % 10 == 0 || name == names) add_code(reader, *name, *name);
  }
  add_code(reader, format("compute_%ld", newest), format("compute_%ld", newest));
}

// What -arch means without -code.
static void add_shorthand(Reader *reader, const char *name) {
  if (!strcmp(name, "all") || !strcmp(name, "all-major")) {
    add_all_known(reader, strcmp(name, "all") != 0);
  } else if (!strcmp(name, "native")) {
    Words present = find_gpus().architectures;
    if (!present) arrput(present, default_architecture(reader->toolkit));
    FOR_EACH(own, present) add_shorthand(reader, *own);
  } else {
    add_code(reader, name, name);
    add_code(reader, name, format("compute_%s", number_of(reader, name)));
  }
}

// As in arch=compute_90,code=[sm_90,compute_90], with quotes for the brackets, or in the other order.
static void add_specification(Reader *reader, const char *specification) {
  const char *architecture = NULL;
  Words codes = NULL;
  for (char *rest = format("%s", specification); rest;) {
    const char *item = strsep(&rest, ",[]\"\\' ");
    if (has_prefix(item, "code=")) item += strlen("code=");
    if (has_prefix(item, "arch="))
      architecture = item + strlen("arch=");
    else if (*item)
      arrput(codes, item);
  }
  if (!architecture || !codes)
    reader->problem = format("-gencode takes arch=compute_NN,code=sm_NN, not '%s'", specification);
  else
    FOR_EACH(code, codes) add_code(reader, architecture, *code);
}

static void add_from_line(Reader *reader, const NvccLine *line) {
  Words specifications = option_values(line, "generate-code");
  const char *architecture = option_value(line, "gpu-architecture", NULL);
  Words codes = option_values(line, "gpu-code");
  FOR_EACH(specification, specifications) add_specification(reader, *specification);
  FOR_EACH(code, codes)
    add_specification(reader,
                      format("arch=%s,code=%s",
                             architecture ? architecture : default_architecture(reader->toolkit), *code));
  if (architecture && !codes) add_shorthand(reader, architecture);
  // Relocatable code must suit its device link, which may not come through here.
  if (!architecture && !codes && !specifications)
    add_shorthand(reader, is_relocatable(line) ? default_architecture(reader->toolkit) : "native");
}

static int compare_targets(const void *left, const void *right) {
  return strverscmp(((const Target *)left)->architecture, ((const Target *)right)->architecture);
}

Target *read_targets(const NvccLine *line, const Toolkit *toolkit, const char **problem) {
  Reader reader = {.toolkit = toolkit};
  const char *only = option_value(line, "gpubounds-arch", NULL);
  if (only)
    add_shorthand(&reader, only);
  else
    add_from_line(&reader, line);
  if (reader.problem || !reader.targets) {
    *problem = reader.problem;
    return NULL;
  }
  qsort(reader.targets, arrlenu(reader.targets), sizeof(Target), compare_targets);
  return reader.targets;
}

bool is_architecture_option(const Argument *argument) {
  return is_option(argument, "gpu-architecture") || is_option(argument, "gpu-code") ||
         is_option(argument, "generate-code");
}

void add_targets(Words *command, Target *targets) {
  FOR_EACH(target, targets) {
    const char *start = format("--generate-code=arch=compute_%s,code=", target->architecture);
    FOR_EACH(machine, target->machines) arrput(*command, format("%ssm_%s", start, *machine));
    if (target->keeps_ptx) arrput(*command, format("%scompute_%s", start, target->architecture));
  }
}
