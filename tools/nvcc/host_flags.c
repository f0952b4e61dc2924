#include "host_flags.h"

#include <string.h>

static const char *const for_the_link[] = {"-Wl,",    "-l",        "-L",       "-shared",
                                           "-static", "-rdynamic", "-fuse-ld", NULL};
static const char *const for_host_code[] = {"-f",         "-O",        "-g",       "-pg",    "-Wa,",
                                            "--coverage", "-coverage", "-mfpmath", "-mtls-", NULL};

// The -f flags, without any "no-", that both sides need to read the same program and say the same of it.
static const char *const language_features[] = {"access-control",
                                                "aligned-",
                                                "bracket-depth",
                                                "char8_t",
                                                "constexpr-",
                                                "coroutines",
                                                "cxx-exceptions",
                                                "declspec",
                                                "dollars-in-identifiers",
                                                "exceptions",
                                                "exec-charset",
                                                "file-prefix-map",
                                                "gnu-keywords",
                                                "input-charset",
                                                "macro-prefix-map",
                                                "ms-",
                                                "openmp",
                                                "operator-names",
                                                "permissive",
                                                "pic",
                                                "PIC",
                                                "pie",
                                                "PIE",
                                                "rtti",
                                                "sized-deallocation",
                                                "template-",
                                                NULL};
static const char *const reporting_features[] = {
    "caret-diagnostics",     "color-diagnostics", "debug-prefix-map", "diagnostics-", "error-limit",
    "macro-backtrace-limit", "message-length",    "plugin",           "show-",        NULL};

// The macros that host flags give to device code. Clang keeps -fopenmp from the device by itself. The
// version is GCC's: with a later one, omp.h would need its pragmas.
static const struct {
  const char *flag, *macro;
} device_macros[] = {{"-ffast-math", "-D__GPUBOUNDS_HOST_FAST_MATH"},
                     {"-Ofast", "-D__GPUBOUNDS_HOST_FAST_MATH"},
                     {"-fno-fast-math", "-U__GPUBOUNDS_HOST_FAST_MATH"},
                     {"-fopenmp", "-D_OPENMP=201511"},
                     {"-fno-openmp", "-U_OPENMP"}};

static bool has_any_prefix(const char *text, const char *const *prefixes) {
  for (; *prefixes; ++prefixes)
    if (has_prefix(text, *prefixes)) return true;
  return false;
}

static bool is_shared_feature(const char *flag) {
  if (!has_prefix(flag, "-f")) return false;
  const char *name = flag + strlen(has_prefix(flag, "-fno-") ? "-fno-" : "-f");
  return has_any_prefix(name, language_features) || has_any_prefix(name, reporting_features);
}

// What is left for both sides are macros, folders, warnings and the -m flags that give the host's macros.
void add_host_compiler_flag(Translation *translation, const char *flag) {
  if (has_any_prefix(flag, for_the_link)) return;
  bool is_host_only = has_any_prefix(flag, for_host_code) && !is_shared_feature(flag);
  arrput(translation->flags[is_host_only ? HOST_SIDE : BOTH_SIDES], flag);
  for (size_t i = 0; i < sizeof device_macros / sizeof *device_macros; ++i)
    if (!strcmp(flag, device_macros[i].flag)) arrput(translation->flags[DEVICE_SIDE], device_macros[i].macro);
}
