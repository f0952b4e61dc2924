#include "setup.h"

#include "common/abi.h"
#include "ignore_lists.h"
#include "ir/ir.h"
#include "options.h"

#include <dlfcn.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *path_in(const char *folder, const char *name) {
  char *path = NULL;
  if (asprintf(&path, "%s/%s", folder, name) < 0) abort();
  return path;
}

// The plugin proper lies in lib/gpubounds, with its headers.
static const char *own_folder(void) {
  Dl_info plugin;
  char *file = dladdr((void *)own_folder, &plugin) ? realpath(plugin.dli_fname, NULL) : NULL;
  return file ? dirname(file) : NULL;
}

static const char *runtime_above(const char *folder) {
  return folder ? path_in(dirname(strdup(folder)), RUNTIME_LIBRARY_NAME) : RUNTIME_LIBRARY_NAME;
}

static bool has_device_only_flag(const char *command_line) {
  FILE *file = fopen(command_line, "re");
  if (!file) return false;
  char *word = NULL;
  size_t room = 0;
  bool found = false;
  while (!found && getdelim(&word, &room, '\0', file) > 0)
    found = !strcmp(word, "--cuda-device-only") || !strcmp(word, "--offload-device-only");
  free(word);
  fclose(file);
  return found;
}

// The driver does not tell the compiler proper, which runs in its process or in a child of it.
static bool is_device_only(void) {
  char parent[64];
  (void)snprintf(parent, sizeof parent, "/proc/%d/cmdline", getppid());
  return has_device_only_flag("/proc/self/cmdline") || has_device_only_flag(parent);
}

static long first_number(const char *text) { return strtol(text + strcspn(text, "0123456789"), NULL, 10); }

// Each architecture is compiled by itself, and only the newest one warns.
static bool is_newest_architecture(const Invocation *invocation) {
  const char *list = NULL;
  for (const char *const *macro = invocation->macros; *macro; ++macro)
    if (starts_with(*macro, "__CUDA_ARCH_LIST__=")) list = *macro;
  if (!list) return true;
  const char *last = strrchr(list, ',');
  return first_number(last ? last : list) / 10 == first_number(invocation->architecture);
}

// As the commands of gpubounds-nvcc and gpubounds check do.
static bool stands_in_for_nvcc(const Invocation *invocation) {
  for (const char *const *file = invocation->includes; *file; ++file)
    if (!strcmp(*file, "nvcc_compatibility.h")) return true;
  return false;
}

static void refuse_gaps(const Compiler *compiler, const Invocation *invocation, const Setup *setup) {
  if (invocation->is_cuda && invocation->uses_precompiled_header)
    compiler->error(
        compiler,
        "the code in a precompiled header would not be fully checked; build CUDA files without one");
  if (setup->adds_checks && invocation->skips_passes)
    compiler->error(
        compiler,
        "-save-temps and -disable-llvm-passes would leave the program unchecked; build without them");
}

Setup set_up(Compiler *compiler, const Invocation *invocation) {
  const char *folder = own_folder();
  compiler->runtime_path = runtime_above(folder);
  compiler->makes_module = invocation->is_device && is_device_only();
  compiler->wants_warnings = invocation->is_device && is_newest_architecture(invocation);
  compiler->ignores = is_on_ignore_list;
  for (const char *const *option = invocation->options; *option; ++option) read_option(compiler, *option);

  Setup setup = {.respells = invocation->is_cuda};
  setup.adds_checks = !compiler->only_warns && !invocation->only_checks_syntax;
  // The compatibility header leaves marks which the pass must turn into code, even if it adds no checks.
  setup.runs_pass = setup.adds_checks || stands_in_for_nvcc(invocation);
  setup.warns_privately = !setup.adds_checks && !invocation->makes_precompiled_header;
  // These change the object code: the header, for one, changes which overload a call finds.
  if (invocation->is_cuda && !compiler->only_warns) setup.header_folder = folder;
  setup.adapts_code = invocation->is_cuda && (!compiler->only_warns || stands_in_for_nvcc(invocation));
  setup.skips_bodies = setup.adapts_code && !invocation->is_device;
  refuse_gaps(compiler, invocation, &setup);
  return setup;
}

char *extend_predefines(const Compiler *compiler, const Setup *setup, const char *predefines) {
  static const char clangs_own[] = "#include \"__clang_cuda_runtime_wrapper.h\"\n";
  char *text = NULL;
  size_t length = 0;
  FILE *out = open_memstream(&text, &length);
  if (!out) abort();
  fprintf(out, "#define %s 1\n", compiler->only_warns ? "__GPUBOUNDS_WARNINGS_ONLY__" : "__GPUBOUNDS__");
  const char *place = setup->adapts_code ? strstr(predefines, clangs_own) : NULL;
  if (place) {
    fwrite(predefines, 1, place - predefines, out);
    fputs("#define " PRELUDE_MACRO "\n", out);
    fprintf(out, "#include <nvcc_prelude.h>\n#include <texture_declarations.h>\n%s", clangs_own);
    fputs("#include <nvcc_compatibility.h>\n#undef " PRELUDE_MACRO "\n", out);
  }
  fputs(place ? place + strlen(clangs_own) : predefines, out);
  fclose(out);
  return text;
}

// CUDA 13 keeps Thrust, CUB and libcu++ there.
char *companion_folder(const char *folder) {
  char *header = path_in(folder, "cuda_runtime.h");
  bool is_toolkit = !access(header, F_OK);
  free(header);
  return is_toolkit ? path_in(folder, "cccl") : NULL;
}
