#include "jobs.h"

#include "clang_line.h"
#include "commands.h"
#include "documents.h"
#include "nvcc/compile.h"
#include "paths.h"
#include "support/files.h"

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const Toolchain *toolchain_of(const char *nvcc) {
  static struct {
    const char *key;
    Toolchain value;
  } *known;
  const char *key = nvcc ? nvcc : "";
  if (shgeti(known, key) < 0) {
    Toolchain toolchain = find_toolchain(nvcc);
    shput(known, key, toolchain);
  }
  return &shgetp(known, key)->value;
}

// This and the next give a job that still lacks its source.
static Job job_for_nvcc(const NvccLine *line, const char *nvcc) {
  const Toolchain *toolchain = toolchain_of(nvcc);
  Translation translation = translate_nvcc_line(line, toolchain);
  if (translation.problem) return (Job){.problem = translation.problem};
  bool has_host_side = phase_of(line) < PTX || phase_of(line) > FATBIN;
  return (Job){.commands = {side_command(toolchain, &translation, &arrlast(translation.targets)),
                            has_host_side ? side_command(toolchain, &translation, NULL) : NULL}};
}

static Job job_for_clang(Words flags) {
  const Toolchain *toolchain = toolchain_of(NULL);
  bool has_host_side = !has_word(flags, "--cuda-device-only") && !has_word(flags, "--offload-device-only");
  return (Job){.commands = {command_for_clang(toolchain, flags, "--cuda-device-only"),
                            has_host_side ? command_for_clang(toolchain, flags, "--cuda-host-only") : NULL}};
}

static Job with_source(Job pattern, const char *source, const char *folder) {
  Job job = {
      .source = shortest_path(path_from(folder, source)), .folder = folder, .problem = pattern.problem};
  for (Side side = 0; side < SIDE_COUNT && pattern.commands[side]; ++side) {
    add_all(&job.commands[side], pattern.commands[side]);
    arrput(job.commands[side], *source == '-' ? format("./%s", source) : source);
  }
  if (!exists(path_from(folder, source))) job.problem = strerror(errno);
  return job;
}

Job *jobs_for_files(Words files, Words flags) {
  Words for_nvcc = NULL;
  ADD_WORDS(for_nvcc, "--forward-unknown-to-host-compiler");
  add_all(&for_nvcc, flags);
  NvccLine line = read_nvcc_line(for_nvcc, NULL);
  Job pattern = has_clang_flag(flags) ? job_for_clang(flags) : job_for_nvcc(&line, NULL);
  if (pattern.problem) pattern = job_for_clang(flags);
  Job *jobs = NULL;
  FOR_EACH(file, files) arrput(jobs, with_source(pattern, *file, NULL));
  return jobs;
}

static Words words_of(const Json *entry) {
  Words words = NULL;
  FOR_ELEMENTS(argument, json_at(entry, "arguments"))
    if (json_object_is_type(argument, json_type_string)) arrput(words, json_object_get_string(argument));
  return words || !json_text_at(entry, "command") ? words : split_words(json_text_at(entry, "command"));
}

// ccache and its like stand before the compiler.
static ptrdiff_t compiler_position(Words words) {
  for (ptrdiff_t i = 0; i < arrlen(words) && *words[i] != '-'; ++i)
    if (strstr(file_name_of(words[i]), "nvcc") || strstr(file_name_of(words[i]), "clang")) return i;
  return 0;
}

static bool is_same_file(const char *first, const char *second) {
  return !strcmp(shortest_path(first), shortest_path(second));
}

// Adds nothing for an entry that is not CUDA.
static void add_entry(Job **jobs, Words words, const char *source, const char *folder) {
  ptrdiff_t position = compiler_position(words);
  const char *compiler = words[position];
  bool is_nvcc = strstr(file_name_of(compiler), "nvcc");
  Words flags = NULL;
  for (ptrdiff_t i = position + 1; i < arrlen(words); ++i)
    if (is_nvcc || *words[i] == '-' || !is_same_file(path_from(folder, words[i]), path_from(folder, source)))
      arrput(flags, words[i]);
  if (!is_nvcc) {
    if (is_cuda_for_clang(flags, source)) arrput(*jobs, with_source(job_for_clang(flags), source, folder));
    return;
  }
  NvccLine line = read_nvcc_line(flags, folder);
  Words sources = cuda_sources(&line);
  bool is_cuda = line.problem;
  FOR_EACH(each, sources) is_cuda |= is_same_file(path_from(folder, *each), path_from(folder, source));
  if (!is_cuda) return;
  Job pattern = job_for_nvcc(&line, strchr(compiler, '/') ? path_from(folder, compiler) : compiler);
  arrput(*jobs, with_source(pattern, source, folder));
}

static bool is_header(const char *file) {
  static const char *const suffixes[] = {".cuh", ".h", ".hh", ".hpp", ".hxx", ".inl", ".inc", ".tpp"};
  for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; ++i)
    if (has_suffix(file, suffixes[i])) return true;
  return false;
}

Job *jobs_from_database(const char *build_folder, Words files) {
  const char *path =
      has_suffix(build_folder, ".json") ? build_folder : format("%s/compile_commands.json", build_folder);
  if (!exists(path))
    err(EXIT_TROUBLE, "cannot read %s, which CMake writes with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON", path);
  Json *entries = read_json(path, "-p takes a folder with a compile_commands.json.");
  Words wanted = NULL;
  Words listed = NULL;
  bool wants_all = !files; // Any entry may include a header.
  FOR_EACH(file, files) {
    wants_all |= is_header(*file) && exists(*file);
    if (!is_header(*file) || !exists(*file)) arrput(wanted, shortest_path(*file));
  }
  Job *jobs = NULL;
  FOR_ELEMENTS(entry, entries) {
    const char *source = json_text_at(entry, "file");
    Words words = words_of(entry);
    if (!source || !words || !json_text_at(entry, "directory"))
      errx(EXIT_TROUBLE, "entry %zu of %s lacks its file, directory or command", entry_index + 1, path);
    const char *folder = path_from(folder_of(path), json_text_at(entry, "directory"));
    if (wants_all || has_word(wanted, shortest_path(path_from(folder, source))))
      add_entry(&jobs, words, source, folder);
  }
  FOR_EACH(job, wanted ? jobs : NULL) arrput(listed, job->source);
  FOR_EACH(file, wanted)
    if (!has_word(listed, *file))
      arrput(jobs, ((Job){.source = *file, .problem = format("%s has no CUDA compile of it", path)}));
  if (!jobs) errx(EXIT_TROUBLE, "%s lists no CUDA compile", path);
  return jobs;
}
