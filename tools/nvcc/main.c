// gpubounds-nvcc: compiles the CUDA sources of an nvcc command line checked, and leaves the rest to nvcc.
#include "build/ledger.h"
#include "build/preloading.h"
#include "compile.h"
#include "support/files.h"
#include "support/process.h"

#include <err.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char usage[] = "Usage: gpubounds-nvcc [OPTIONS] FILES...\n"
                            "Stands in for nvcc. It compiles CUDA sources with Clang and gpubounds, and "
                            "leaves other inputs and links to nvcc.\n"
                            "  --gpubounds-arch=sm_NN|native   Compile for this architecture only.\n"
                            "  --gpubounds-unchecked=PATTERN   Leave the files that match to nvcc.\n"
                            "  --gpubounds-option=OPTION       Give the plugin an option, such as explain.\n"
                            "The other options are nvcc's:\n";

// CMake learns the toolkit's version, folders and defaults from how nvcc itself builds these.
static bool is_probe(const char *source) { return has_prefix(file_name_of(source), "CMakeCUDACompiler"); }

// A pattern matches the path as given, or the whole path from any of its folders on.
static bool is_left_unchecked(const NvccLine *line, const char *source) {
  if (has_option(line, "cuda")) return true; // Only nvcc can turn CUDA into C++.
  Words patterns = option_values(line, "gpubounds-unchecked");
  const char *whole = realpath(source, NULL);
  FOR_EACH(pattern, patterns) {
    const char *named = realpath(*pattern, NULL);
    const char *tail = named ? named : *pattern;
    if (!fnmatch(*pattern, source, 0) ||
        (whole && (!fnmatch(tail, whole, FNM_LEADING_DIR) ||
                   !fnmatch(format("*/%s", *pattern), whole, FNM_LEADING_DIR))))
      return true;
  }
  return false;
}

static bool is_our_option(const Argument *argument) {
  return argument->option && has_prefix(argument->option->name, "gpubounds-");
}

// nvcc with the line's options. `targets`, unless null, replace the architectures.
static Words nvcc_command(const Compilation *compilation, Target *targets) {
  Words command = NULL;
  ADD_WORDS(command, compilation->toolchain.toolkit.nvcc);
  add_targets(&command, targets);
  return command;
}

static void run_nvcc(Words command) {
  int status = run_process(command);
  if (status) exit(status);
}

static bool is_passed_on(const Argument *argument, const Target *targets) {
  return !is_our_option(argument) && !(targets && is_architecture_option(argument));
}

static void compile_unchecked(const Compilation *compilation, const char *source, const char *output) {
  static const char *const link_options[] = {"output-file", "link", "device-link", "lib", "run", "run-args"};
  Words command = nvcc_command(compilation, compilation->translation.targets);
  FOR_EACH(argument, compilation->line->arguments) {
    bool is_wanted = is_passed_on(argument, compilation->translation.targets) && !is_input(argument);
    for (size_t i = 0; compilation->phase == LINK && i < sizeof link_options / sizeof *link_options; ++i)
      is_wanted &= !is_option(argument, link_options[i]);
    if (is_wanted) add_all(&command, argument->words);
  }
  ADD_WORDS(command, source);
  if (compilation->phase == LINK) ADD_WORDS(command, "--compile", "--output-file", output);
  run_nvcc(command);
}

// Returns the file that it made.
static const char *compile(const Compilation *compilation, const Argument *argument) {
  const char *source = argument->value;
  const char *output = output_for(compilation, source);
  if (compilation->phase == LINK) {
    // Sources may share a name, which an archive shows.
    const char *folder = format("%s/%td", scratch_folder(), argument - compilation->line->arguments);
    mkdir(folder, 0700);
    output = format("%s/%s.o", folder, without_extension(file_name_of(source)));
  }
  bool makes_code = compilation->phase >= PTX && !has_option(compilation->line, "dryrun");
  if (is_left_unchecked(compilation->line, source)) {
    if (makes_code) warnx("%s is left to nvcc, and is unchecked", source);
    compile_unchecked(compilation, source, output);
    if (makes_code) enter_in_ledger(source, false);
    return output;
  }
  if (compilation->translation.problem) errx(EXIT_FAILURE, "%s", compilation->translation.problem);
  compile_source(compilation, source, output);
  if (makes_code && !strstr(output, "cmTC_")) enter_in_ledger(source, true); // Not CMake's trials.
  return output;
}

static void compile_and_pass_on(Compilation *compilation) {
  const NvccLine *line = compilation->line;
  compilation->translation = translate_nvcc_line(line, &compilation->toolchain);
  Target *targets = compilation->translation.targets;
  Words rest = nvcc_command(compilation, targets);
  size_t inputs = 0;
  FOR_EACH(argument, line->arguments) inputs += is_input(argument);
  if (inputs > 1 && compilation->phase != LINK &&
      (has_option(line, "output-file") || has_option(line, "dependency-output")))
    errx(EXIT_FAILURE, "with several inputs, -o names the result of a link, and -MF cannot be given");
  FOR_EACH(argument, line->arguments) {
    if (argument->is_source) {
      const char *output = compile(compilation, argument);
      if (compilation->phase == LINK) ADD_WORDS(rest, output);
    } else if (is_passed_on(argument, targets) && !is_option(argument, "x")) {
      add_all(&rest, argument->words);
      if (is_input(argument)) enter_if_unchecked_object(argument->value);
    }
  }
  if (compilation->phase == LINK || inputs > arrlenu(cuda_sources(line))) run_nvcc(rest);
}

static void pass_on(const Compilation *compilation) {
  const NvccLine *line = compilation->line;
  const char *problem = NULL;
  Target *targets = has_option(line, "gpubounds-arch")
                        ? read_targets(line, &compilation->toolchain.toolkit, &problem)
                        : NULL;
  if (problem) errx(EXIT_FAILURE, "%s", problem);
  Words command = nvcc_command(compilation, targets);
  FOR_EACH(argument, line->arguments) {
    if (is_passed_on(argument, targets)) add_all(&command, argument->words);
    if (is_input(argument)) enter_if_unchecked_object(argument->value);
  }
  run_nvcc(command);
}

static bool mentions_openmp(const NvccLine *line) {
  FOR_EACH(argument, line->arguments)
    if (argument->value && (strstr(argument->value, "-fopenmp") || strstr(argument->value, "gomp")))
      return true;
  return false;
}

// Takes `--instead-of [LAUNCHERS...] NVCC` out of the words, and returns that nvcc.
static const char *take_replaced_nvcc(Words *words) {
  static const char only_with[] = "--gpubounds-only-with=";
  const char *condition = NULL;
  ptrdiff_t start = 0;
  for (; start < arrlen(*words) && has_prefix((*words)[start], "--gpubounds-"); ++start)
    if (has_prefix((*words)[start], only_with)) condition = (*words)[start] + strlen(only_with);
  if (start == arrlen(*words) || strcmp((*words)[start], INSTEAD_OF) != 0) return NULL;
  for (ptrdiff_t end = start + 1; end < arrlen(*words); ++end) {
    const char *program = (*words)[end];
    if (!strstr(file_name_of(program), "nvcc")) continue;
    // CMake runs a launcher in every configuration, and marks those that are to be checked with a macro.
    if (condition && !has_word(*words, condition)) {
      arrdeln(*words, 0, start + 1);
      exit(run_process(*words));
    }
    arrdeln(*words, start, end + 1 - start);
    return program;
  }
  errx(EXIT_FAILURE, INSTEAD_OF " takes a command that runs nvcc");
}

int main(int count, char **arguments) {
  Words words = NULL;
  if (count) add_words(&words, (Words)arguments + 1);
  const char *replaced = take_replaced_nvcc(&words);
  NvccLine line = read_nvcc_line(words, NULL);
  if (line.problem) errx(EXIT_FAILURE, "%s", line.problem);
  // The line now holds all flags, and the nvcc that this starts is to be itself.
  unsetenv("NVCC_PREPEND_FLAGS");
  unsetenv("NVCC_APPEND_FLAGS");
  unsetenv(STAND_IN_VARIABLE);
  Compilation compilation = {.line = &line, .phase = phase_of(&line)};
  const char *folder = realpath(folder_of(option_value(&line, "output-file", ".")), NULL);
  if (has_option(&line, "objdir-as-tempdir") && folder) setenv("TMPDIR", folder, true);
  if (has_option(&line, "help") && (puts(usage) < 0 || fflush(stdout))) return EXIT_FAILURE;
  compilation.toolchain = find_toolchain(replaced);
  if (compilation.phase == LINK && mentions_openmp(&line)) preload_into_children(&compilation.toolchain);

  Words sources = cuda_sources(&line);
  bool is_for_cmake = false;
  FOR_EACH(argument, line.arguments) is_for_cmake |= is_input(argument) && is_probe(argument->value);
  if (sources && !is_for_cmake && !has_option(&line, "clean-targets") && !has_option(&line, "version") &&
      !has_option(&line, "help"))
    compile_and_pass_on(&compilation);
  else
    pass_on(&compilation);
  return has_option(&line, "version") && !replaced &&
         puts("Standing in for it: gpubounds " GPUBOUNDS_VERSION) < 0;
}
