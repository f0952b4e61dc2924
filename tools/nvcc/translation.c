#include "translation.h"

#include "coverage.h"
#include "host_flags.h"
#include "support/files.h"
#include "support/process.h"

#include <stdlib.h>
#include <string.h>

// nvcc hands these values to a shell, which splits them and takes their quotes off.
static Words shell_words(Words values) {
  Words words = NULL;
  FOR_EACH(value, values) add_all(&words, split_words(*value));
  return words;
}

static void add_flags(Words *flags, const char *patterns, const char *value) {
  if (!strcmp(patterns, "%")) {
    add_all(flags, split_words(value));
    return;
  }
  if (value && *value == '"' && split_words(value)) value = *split_words(value);
  Words words = split_words(patterns);
  FOR_EACH(word, words) {
    const char *mark = strchr(*word, '%');
    arrput(*flags, mark ? format("%.*s%s%s", (int)(mark - *word), *word, value, mark + 1) : *word);
  }
}

static void apply_rows(Translation *translation, const OptionRow *first, const char *value) {
  const char *spelling = format("--%s%s%s", first->name, value ? "=" : "", value ? value : "");
  bool is_known = false;
  for (const OptionRow *row = first; row->name && !strcmp(row->name, first->name); ++row) {
    if (row->value && (!value || strcmp(row->value, value) != 0)) continue;
    is_known = true;
    if (row->effect <= FATBINARY) add_flags(&translation->flags[row->effect], row->text, value);
    if (row->effect == REFUSED)
      translation->problem = format("cannot honour %s (-%s): %s", spelling, row->short_name, row->text);
  }
  if (!is_known) translation->problem = format("--%s does not take the value '%s'", first->name, value);
}

static void apply_unknown(Translation *translation, const NvccLine *line, const char *flag) {
  if (has_option(line, "forward-unknown-to-host-compiler") || has_option(line, "forward-unknown-opts"))
    add_host_compiler_flag(translation, flag);
  else if (!has_option(line, "forward-unknown-to-host-linker"))
    translation->problem = format("unknown option '%s'", flag);
}

static void apply_argument(Translation *translation, const NvccLine *line, const Argument *argument) {
  if (is_option(argument, "compiler-options")) {
    Words flags = shell_words(argument->values);
    FOR_EACH(flag, flags) add_host_compiler_flag(translation, *flag);
  } else if (argument->option) {
    if (argument->option->arity == SWITCH) apply_rows(translation, argument->option, NULL);
    FOR_EACH(value, argument->values) apply_rows(translation, argument->option, *value);
  } else if (!is_input(argument)) {
    apply_unknown(translation, line, argument->value);
  }
}

// Builds use -Xcudafe to tune the warnings of nvcc's front end, which does not run.
static void check_front_end_flags(Translation *translation, const NvccLine *line) {
  Words flags = shell_words(option_values(line, "cudafe-options"));
  FOR_EACH(flag, flags)
    if (**flag == '-' && !has_prefix(*flag, "--diag_suppress") && !has_prefix(*flag, "--diag_warn") &&
        !has_prefix(*flag, "--diag_remark") && !has_prefix(*flag, "--display_error_number"))
      translation->problem = format("cannot honour -Xcudafe %s: Clang takes the place of cudafe", *flag);
}

static bool is_on(const NvccLine *line, const char *name, bool otherwise) {
  return !strcmp(option_value(line, name, otherwise ? "true" : "false"), "true");
}

// Left alone, Clang takes an approximate square root.
static void add_arithmetic(Translation *translation, const NvccLine *line) {
  Words *device = &translation->flags[DEVICE_SIDE];
  bool is_fast = has_option(line, "use_fast_math");
  if (is_on(line, "ftz", is_fast)) ADD_WORDS(*device, "-fgpu-flush-denormals-to-zero");
  if (is_on(line, "prec-div", !is_fast))
    ADD_WORDS(*device, "-mllvm", "-nvvm-reflect-add=__CUDA_PREC_DIV=1");
  else
    ADD_WORDS(*device, "-mllvm", format("-nvptx-prec-divf32=%d", !is_fast));
  if (is_on(line, "prec-sqrt", !is_fast))
    ADD_WORDS(*device, "-mllvm", "-nvvm-reflect-add=__CUDA_PREC_SQRT=1");
  else
    ADD_WORDS(*device, "-mllvm", "-nvptx-prec-sqrtf32=0");
  // Without its optimiser, nvcc fuses nothing.
  if (is_on(line, "fmad", !has_option(line, "device-debug") || has_option(line, "dopt"))) return;
  ADD_WORDS(*device, "-ffp-contract=off");
  ADD_WORDS(translation->flags[PTXAS], "--fmad=false");
}

// nvcc optimises device code whatever -O says, unless -G is given.
static void add_debugging(Translation *translation, const NvccLine *line) {
  bool is_debug = has_option(line, "device-debug");
  if (is_debug && !has_option(line, "dopt")) {
    ADD_WORDS(translation->flags[DEVICE_SIDE], "-O0", "-g");
    ADD_WORDS(translation->flags[PTXAS], "-g", "--dont-merge-basicblocks", "--return-at-end");
    ADD_WORDS(translation->flags[FATBINARY], "-g");
    return;
  }
  ADD_WORDS(translation->flags[DEVICE_SIDE], "-O3");
  if (!is_debug && !has_option(line, "generate-line-info")) return;
  ADD_WORDS(translation->flags[DEVICE_SIDE], "-gline-directives-only");
  ADD_WORDS(translation->flags[PTXAS], "-lineinfo");
}

// Clang compiles the host code too, but against the C++ library of the compiler that will link it.
static void add_host_library(Translation *translation, const NvccLine *line) {
  const char *compiler = option_value(line, "compiler-bindir", getenv("NVCC_CCBIN"));
  if (!compiler || !*compiler) compiler = "g++";
  if (exists(format("%s/g++", compiler))) compiler = format("%s/g++", compiler);
  if (!find_program(compiler)) {
    if (has_option(line, "compiler-bindir"))
      translation->problem = format("-ccbin %s is no compiler", compiler);
    return;
  }
  Words command = NULL;
  ADD_WORDS(command, compiler, "-print-file-name=crtbegin.o");
  char *start_file = output_of(command, NULL);
  if (*start_file == '/')
    arrput(translation->flags[BOTH_SIDES], format("--gcc-install-dir=%s", folder_of(start_file)));
}

// Clang would list only the architecture that it compiles for.
static void add_architecture_list(Translation *translation) {
  const char *list = "";
  FOR_EACH(target, translation->targets)
    if (target == translation->targets ||
        strtol(target->architecture, NULL, 10) != strtol(target[-1].architecture, NULL, 10))
      list = format("%s,%ld0", list, strtol(target->architecture, NULL, 10));
  ADD_WORDS(translation->flags[BOTH_SIDES], "-U__CUDA_ARCH_LIST__",
            format("-D__CUDA_ARCH_LIST__=%s", list + 1));
}

// As the 88 of V13.0.88, which no header holds.
static unsigned long build_number(const Toolkit *toolkit) {
  Words command = NULL;
  ADD_WORDS(command, toolkit->nvcc, "--version");
  const char *start = format(", V%u.%u.", toolkit->major, toolkit->minor);
  const char *version = strstr(output_of(command, NULL), start);
  return version ? strtoul(version + strlen(start), NULL, 10) : 0;
}

static void add_identity(Translation *translation, const Toolkit *toolkit) {
  ADD_WORDS(translation->flags[BOTH_SIDES], "-include", "nvcc_identity.h",
            format("-D__CUDACC_VER_MAJOR__=%u", toolkit->major),
            format("-D__CUDACC_VER_MINOR__=%u", toolkit->minor),
            format("-D__CUDA_API_VER_MAJOR__=%u", toolkit->major),
            format("-D__CUDA_API_VER_MINOR__=%u", toolkit->minor),
            format("-D__CUDACC_VER_BUILD__=%lu", build_number(toolkit)));
  ADD_WORDS(translation->flags[DEVICE_SIDE], "-DCUDA_DOUBLE_MATH_FUNCTIONS");
}

Translation translate_nvcc_line(const NvccLine *line, const Toolchain *toolchain) {
  Translation translation = {.problem = line->problem};
  Words *both = &translation.flags[BOTH_SIDES];
  if (!line->problem) translation.targets = read_targets(line, &toolchain->toolkit, &translation.problem);
  if (translation.problem) return translation;
  ADD_WORDS(*both, "-Wno-unknown-warning-option", "-Wno-unused-command-line-argument");
  add_architecture_list(&translation);
  add_identity(&translation, &toolchain->toolkit);
  add_host_library(&translation, line);
  add_arithmetic(&translation, line);
  add_debugging(&translation, line);
  check_front_end_flags(&translation, line);
  FOR_EACH(argument, line->arguments) apply_argument(&translation, line, argument);
  // nvcc does not apply the rules of strict aliasing to device code, and much of that breaks them.
  ADD_WORDS(translation.flags[DEVICE_SIDE], "-fno-strict-aliasing");
  // With -flto the object must still hold code, since GCC links it.
  ADD_WORDS(translation.flags[HOST_SIDE], "-ffat-lto-objects");
  if (has_word(*both, "-fopenmp") && !openmp_library(toolchain))
    translation.problem = "-fopenmp needs Clang's OpenMP library. Install libomp-" CLANG_MAJOR_VERSION "-dev";
  if (wants_coverage(&translation) && !coverage_library(toolchain))
    translation.problem =
        "coverage needs Clang's profile library. Install libclang-rt-" CLANG_MAJOR_VERSION "-dev";
  if (is_relocatable(line)) {
    // The objects of Clang's older driver are the ones that nvlink can read.
    ADD_WORDS(*both, "-fgpu-rdc", "--no-offload-new-driver", "-D__CUDACC_RDC__");
    ADD_WORDS(translation.flags[PTXAS], "--compile-only");
  }
  return translation;
}

// Clang's front end knows no families. Their code is that of the first member, and inline PTX.
static const char *architecture_for_clang(const Target *target) {
  return format("sm_%.*s", (int)strcspn(target->architecture, "f"), target->architecture);
}

// These came with CUDA 12.9. Clang has only the older __CUDA_ARCH_FEAT_SM90_ALL and its kin.
static void add_feature_macros(Words *command, const Toolkit *toolkit, const Target *target) {
  if (toolkit->major == 12 && toolkit->minor < 9) return;
  long number = strtol(target->architecture, NULL, 10);
  bool is_specific = has_suffix(target->architecture, "a");
  if (is_specific) arrput(*command, format("-D__CUDA_ARCH_SPECIFIC__=%ld0", number));
  if (is_specific || is_for_family(target))
    arrput(*command, format("-D__CUDA_ARCH_FAMILY_SPECIFIC__=%ld0", number));
}

Words side_command(const Toolchain *toolchain, const Translation *translation, const Target *target) {
  Words command = clang_command(toolchain);
  ADD_WORDS(
      command, target ? "--cuda-device-only" : "--cuda-host-only",
      format("--cuda-gpu-arch=%s", architecture_for_clang(target ? target : &arrlast(translation->targets))));
  if (target) add_feature_macros(&command, &toolchain->toolkit, target);
  add_all(&command, translation->flags[BOTH_SIDES]);
  add_all(&command, translation->flags[target ? DEVICE_SIDE : HOST_SIDE]);
  ADD_WORDS(command, "-x", "cuda");
  return command;
}
