#include "clang_line.h"

#include "support/files.h"

#include <stdlib.h>
#include <string.h>

enum { OLDEST_ARCHITECTURE = 75 }; // That CUDA 13 compiles for.

static bool has_any_prefix(const char *flag, const char *const *prefixes) {
  while (*prefixes && !has_prefix(flag, *prefixes)) ++prefixes;
  return *prefixes;
}

static bool is_any_of(const char *flag, const char *const *names) {
  while (*names && strcmp(flag, *names) != 0) ++names;
  return *names;
}

bool has_clang_flag(Words flags) {
  static const char *const prefixes[] = {"--cuda-", "--offload-", "-Xclang",  "-Xarch",  "-nocuda", "-nogpu",
                                         "-fcuda-", "-fgpu-",     "-fplugin", "-stdlib", "@",       NULL};
  FOR_EACH(flag, flags)
    if (has_any_prefix(*flag, prefixes)) return true;
  return false;
}

bool is_cuda_for_clang(Words flags, const char *source) {
  const char *language = has_suffix(source, ".cu") ? "cuda" : "";
  FOR_EACH(flag, flags)
    if (has_prefix(*flag, "-x")) language = (*flag)[2] || flag == &arrlast(flags) ? *flag + 2 : flag[1];
  return !strcmp(language, "cuda");
}

// Of a list such as "sm_80,sm_90a", and `newest`.
static const char *newest_in(const char *list, const char *newest) {
  for (const char *at = list; (at = strstr(at, "sm_")); ++at)
    if (!newest || strtol(at + 3, NULL, 10) >= strtol(newest + 3, NULL, 10))
      newest = format("%.*s", (int)strcspn(at, ","), at);
  return newest;
}

Words command_for_clang(const Toolchain *toolchain, Words flags, const char *side_flag) {
  static const char *const dropped_with_value[] = {
      "-o", "-x", "-MF", "-MT", "-MQ", "-MJ", "--serialize-diagnostics", NULL};
  static const char *const dropped[] = {"-c",
                                        "-S",
                                        "-E",
                                        "--",
                                        "--cuda-host-only",
                                        "--offload-host-only",
                                        "--cuda-compile-host-device",
                                        "--offload-host-device",
                                        NULL};
  static const char *const dropped_prefixes[] = {"-o",     "-x",      "-M",           "-Wp,-M",
                                                 "-save-", "--save-", "-ftime-trace", NULL};
  static const char *const architectures[] = {"--cuda-gpu-arch=", "--offload-arch=", NULL};
  Words command = clang_command(toolchain);
  const char *architecture = NULL;
  for (ptrdiff_t i = 0; i < arrlen(flags); ++i) {
    const char *flag = flags[i];
    bool loads_plugin = has_prefix(flag, "-fplugin=") && strstr(file_name_of(flag), "gpubounds");
    if (is_any_of(flag, dropped_with_value))
      ++i;
    else if (has_any_prefix(flag, architectures))
      architecture = newest_in(flag, architecture);
    else if (!is_any_of(flag, dropped) && !has_any_prefix(flag, dropped_prefixes) && !loads_plugin)
      arrput(command, flag);
  }
  ADD_WORDS(command, side_flag,
            format("--cuda-gpu-arch=%s", architecture ? architecture : format("sm_%d", OLDEST_ARCHITECTURE)),
            "-x", "cuda");
  return command;
}
