#include "compile.h"

#include "coverage.h"
#include "registers.h"
#include "support/files.h"
#include "support/process.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
  const Compilation *compilation;
  const NvccLine *line;
  const Translation *translation;
  const char *source, *output;
  const char *stem; // Of the intermediate files.
  Words dependency_files;
} Job;

Phase phase_of(const NvccLine *line) {
  static const struct {
    const char *option;
    Phase phase;
  } phases[] = {{"generate-dependencies", DEPENDENCIES},
                {"generate-nonsystem-dependencies", DEPENDENCIES},
                {"preprocess", PREPROCESS},
                {"ptx", PTX},
                {"cuda", PTX},
                {"cubin", CUBIN},
                {"fatbin", FATBIN},
                {"compile", OBJECT},
                {"device-c", OBJECT},
                {"device-w", OBJECT}};
  for (size_t i = 0; i < sizeof phases / sizeof *phases; ++i)
    if (has_option(line, phases[i].option)) return phases[i].phase;
  return LINK;
}

static const char *in_output_folder(const NvccLine *line, const char *path) {
  return path_from(option_value(line, "output-directory", NULL), path);
}

static const char *named_after(const char *source, const char *extension) {
  return format("%s.%s", without_extension(file_name_of(source)), extension);
}

const char *output_for(const Compilation *compilation, const char *source) {
  static const char *const extensions[LINK + 1] = {
      [PTX] = "ptx", [CUBIN] = "cubin", [FATBIN] = "fatbin", [OBJECT] = "o"};
  const char *extension = extensions[compilation->phase];
  const char *output =
      option_value(compilation->line, "output-file", extension ? named_after(source, extension) : "-");
  return strcmp(output, "-") ? in_output_folder(compilation->line, output) : output;
}

// Huge pages spare the compilers most of their page faults. A program that -run starts must not inherit this.
static pid_t start_step(Words command) {
  static const char variable[] = "GLIBC_TUNABLES";
  bool is_ours = !getenv(variable);
  if (is_ours) setenv(variable, "glibc.malloc.hugetlb=1", true);
  pid_t process = start_process(command, NULL, NULL);
  if (is_ours) unsetenv(variable);
  return process;
}

// Runs as many at a time as --threads allows.
static void run_steps(const Job *job, Words *commands) {
  enum { PTXAS_FAILURE = 255 };
  bool is_dry = has_option(job->line, "dryrun");
  long limit =
      has_option(job->line, "jobserver") ? 1 : strtol(option_value(job->line, "threads", "1"), NULL, 10);
  if (limit <= 0) limit = sysconf(_SC_NPROCESSORS_ONLN);
  int failure = 0;
  for (ptrdiff_t next = 0, running = 0; running || (next < arrlen(commands) && !failure);) {
    int status = 0;
    if (next == arrlen(commands) || failure || running == limit) {
      wait_for_process(-1, &status);
      --running;
    } else {
      if (is_dry || has_option(job->line, "verbose")) fprintf(stderr, "#$ %s\n", quote_words(commands[next]));
      if (!is_dry && start_step(commands[next]) < 0) status = CANNOT_RUN;
      running += !is_dry && !status;
      ++next;
    }
    if (!failure) failure = status;
  }
  if (failure > KILLED_BY_SIGNAL && failure != PTXAS_FAILURE)
    warnx("a step of the compile died of a signal: %s. -v shows the steps",
          strsignal(failure - KILLED_BY_SIGNAL));
  if (failure && (failure < CANNOT_RUN || failure == PTXAS_FAILURE))
    warnx("if nvcc itself accepts %s, leave the file to it with `gpubounds build --unchecked FILE` or "
          "--gpubounds-unchecked=FILE",
          job->source);
  if (failure) exit(failure);
}

static void run_step(const Job *job, Words command) {
  Words *commands = NULL;
  arrput(commands, command);
  run_steps(job, commands);
}

static const char *dependency_flag(const Job *job) {
  if (has_option(job->line, "generate-nonsystem-dependencies") ||
      has_option(job->line, "generate-nonsystem-dependencies-with-compile"))
    return "-MMD";
  return job->compilation->phase == DEPENDENCIES ||
                 has_option(job->line, "generate-dependencies-with-compile")
             ? "-MD"
             : NULL;
}

static void ask_for_dependencies(Job *job, Words *command) {
  const char *made =
      job->compilation->phase == DEPENDENCIES ? NULL : option_value(job->line, "output-file", NULL);
  const char *target =
      option_value(job->line, "dependency-target-name", made ? made : named_after(job->source, "o"));
  arrput(job->dependency_files, format("%s/%td.d", scratch_folder(), arrlen(job->dependency_files)));
  ADD_WORDS(*command, dependency_flag(job), "-MF", arrlast(job->dependency_files),
            has_option(job->line, "dependency-target-name") ? "-MT" : "-MQ",
            in_output_folder(job->line, target));
  if (has_option(job->line, "generate-dependency-targets")) ADD_WORDS(*command, "-MP");
}

static FILE *open_output(const char *path) {
  FILE *file = strcmp(path, "-") ? fopen(path, "we") : stdout;
  if (!file) err(EXIT_FAILURE, "cannot write %s", path);
  return file;
}

static void close_output(FILE *file, const char *path) {
  if (strcmp(path, "-") ? fclose(file) : fflush(file)) err(EXIT_FAILURE, "cannot write %s", path);
}

// Each side may include headers that the other does not, so the file has a rule from each.
static void write_dependencies(const Job *job) {
  const char *path = job->output;
  if (job->compilation->phase != DEPENDENCIES)
    path = in_output_folder(
        job->line,
        format("%s.d", without_extension(option_value(job->line, "output-file", file_name_of(job->source)))));
  path = option_value(job->line, "dependency-output", path);
  FILE *file = open_output(path);
  const char *previous = "";
  FOR_EACH(part, job->dependency_files) {
    const char *rule = read_file(*part, NULL);
    if (!rule) err(EXIT_FAILURE, "cannot read %s", *part);
    if (strcmp(rule, previous) != 0) fputs(rule, file);
    previous = rule;
  }
  close_output(file, path);
} // NOLINT(clang-analyzer-unix.Stream): it is closed, or is stdout.

static Words clang_step(Job *job, const Target *target, const char *action, const char *output) {
  Words command = side_command(&job->compilation->toolchain, job->translation, target);
  // The sides name a file's static variables alike only if they share this.
  const char *identity = format("-cuid=%s:%s", path_from(getcwd(NULL, 0), job->source),
                                option_value(job->line, "output-file", ""));
  ADD_WORDS(command, identity, action, job->source, "-o", output);
  if (job->compilation->phase >= OBJECT) ADD_WORDS(command, "-fplugin-arg-gpubounds-embedded");
  if (dependency_flag(job)) ask_for_dependencies(job, &command);
  return command;
}

static Words toolkit_step(const Job *job, const char *program, Words flags) {
  Words command = NULL;
  ADD_WORDS(command, format("%s/%s", job->compilation->toolchain.toolkit.programs, program));
  add_all(&command, flags);
  return command;
}

// Intermediate files have nvcc's names, for those who keep them.
static const char *intermediate(const Job *job, const Target *target, const char *extension) {
  if (arrlen(job->translation->targets) == 1) return format("%s.%s", job->stem, extension);
  return format("%s.compute_%s.%s", job->stem, target->architecture, extension);
}

static const char *ptx_for(const Job *job, const Target *target) {
  return job->compilation->phase == PTX ? job->output : intermediate(job, target, "ptx");
}

static const char *ptx_from_clang(const Job *job, const Target *target) {
  return is_for_family(target) ? format("%s/%s.ptx", scratch_folder(), target->architecture)
                               : ptx_for(job, target);
}

// Clang compiled for the family's first member, and ptxas takes the family's instructions only under its
// name.
static void name_family_in_ptx(const Job *job, const Target *target) {
  static const char directive[] = "\n.target sm_";
  const char *text = read_file(ptx_from_clang(job, target), NULL);
  const char *number = text ? strstr(text, directive) : NULL;
  if (!number) errx(EXIT_FAILURE, "Clang wrote no PTX for compute_%s", target->architecture);
  number += strlen(directive);
  FILE *file = open_output(ptx_for(job, target));
  fprintf(file, "%.*s%s%s", (int)(number - text), text, target->architecture,
          number + strspn(number, "0123456789"));
  close_output(file, ptx_for(job, target));
}

static void compile_to_ptx(Job *job) {
  Words *compiles = NULL;
  size_t machines = 0;
  FOR_EACH(target, job->translation->targets) {
    arrput(compiles, clang_step(job, target, "-S", ptx_from_clang(job, target)));
    machines += arrlenu(target->machines);
  }
  if (job->compilation->phase == PTX && arrlen(compiles) != 1)
    errx(EXIT_FAILURE, "-ptx takes one virtual architecture");
  if (job->compilation->phase == CUBIN && machines != 1)
    errx(EXIT_FAILURE, "-cubin takes one real architecture, as in -arch=sm_90");
  run_steps(job, compiles);
  FOR_EACH(target, job->translation->targets)
    if (is_for_family(target) && !has_option(job->line, "dryrun")) name_family_in_ptx(job, target);
}

static Words assembler_flags(const Job *job, const Target *target) {
  Words flags = NULL;
  if (has_word(job->translation->flags[PTXAS], "--compile-only"))
    ADD_WORDS(flags, device_function_limit(job->line, ptx_for(job, target)));
  add_all(&flags, job->translation->flags[PTXAS]);
  return flags;
}

// Stops at the phase that was asked for. Returns the fat binary.
static const char *compile_device_code(Job *job) {
  Phase phase = job->compilation->phase;
  Words *assemblies = NULL;
  Words flags = NULL;
  const char *fat_binary = phase == FATBIN ? job->output : format("%s.fatbin", job->stem);
  Words packing = toolkit_step(job, "fatbinary", job->translation->flags[FATBINARY]);
  ADD_WORDS(packing, "-64", format("--create=%s", fat_binary));
  compile_to_ptx(job);
  FOR_EACH(target, phase == PTX ? NULL : job->translation->targets) {
    const char *ptx = ptx_for(job, target);
    flags = assembler_flags(job, target);
    // ptxas would copy the code behind the checks into each kernel, at 70 ms a copy.
    if (!has_word(flags, "--compile-only") && !has_word(flags, "-g") && can_share_runtime(ptx))
      ADD_WORDS(flags, "-cloning=no");
    FOR_EACH(machine, target->machines) {
      const char *cubin =
          phase == CUBIN ? job->output : intermediate(job, target, format("sm_%s.cubin", *machine));
      arrput(assemblies, toolkit_step(job, "ptxas", flags));
      ADD_WORDS(arrlast(assemblies), "-m64", format("-arch=sm_%s", *machine), ptx, "-o", cubin);
      ADD_WORDS(packing, format("--image3=kind=elf,sm=%s,file=%s", *machine, cubin));
    }
    if (target->keeps_ptx)
      ADD_WORDS(packing, format("--image3=kind=ptx,sm=%s,file=%s", target->architecture, ptx));
  }
  // The driver and nvlink assemble the PTX with these.
  if (flags) ADD_WORDS(packing, format("--cmdline=%s", quote_words(flags)));
  run_steps(job, assemblies);
  if (phase >= FATBIN) run_step(job, packing);
  return fat_binary;
}

static void compile_with_coverage(const Job *job, Words host) {
  // The object of a link is temporary, so its counts are named after the program, as GCC's are.
  const char *program = in_output_folder(job->line, option_value(job->line, "output-file", "a"));
  if (job->compilation->phase == LINK)
    name_coverage_files(&host, format("%s-%s", program, without_extension(file_name_of(job->source))));
  run_step(job, host);
  Words *steps = steps_to_embed_coverage_library(&job->compilation->toolchain, job->output);
  FOR_EACH(step, steps) run_step(job, *step);
}

static void compile_code(Job *job) {
  const char *fat_binary = compile_device_code(job);
  if (job->compilation->phase < OBJECT) return;
  Words host = clang_step(job, NULL, "-c", job->output);
  ADD_WORDS(host, "-Xclang", "-fcuda-include-gpubinary", "-Xclang", fat_binary);
  if (wants_coverage(job->translation))
    compile_with_coverage(job, host);
  else
    run_step(job, host);
}

void compile_source(const Compilation *compilation, const char *source, const char *output) {
  const NvccLine *line = compilation->line;
  bool keeps = has_option(line, "keep") || has_option(line, "save-temps");
  Job job = {compilation, line,   &compilation->translation,
             source,      output, .stem = format("%s/code", scratch_folder())};
  if (keeps)
    job.stem = path_from(option_value(line, "keep-dir", NULL), without_extension(file_name_of(source)));
  const Target *newest = &arrlast(compilation->translation.targets);
  if (compilation->phase == PREPROCESS) {
    run_step(&job, clang_step(&job, newest, "-E", output));
  } else if (compilation->phase == DEPENDENCIES) {
    run_step(&job, clang_step(&job, newest, "-E", "/dev/null"));
    run_step(&job, clang_step(&job, NULL, "-E", "/dev/null"));
  } else {
    compile_code(&job);
  }
  if (job.dependency_files && !has_option(line, "dryrun")) write_dependencies(&job);
}
