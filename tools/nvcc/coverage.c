#include "coverage.h"

#include "support/files.h"
#include "support/process.h"

#include <string.h>
#include <unistd.h>

bool wants_coverage(const Translation *translation) {
  Words flags = translation->flags[HOST_SIDE];
  return has_word(flags, "--coverage") || has_word(flags, "-coverage") || has_word(flags, "-fprofile-arcs");
}

// Where Clang keeps it depends on how Clang was built. Its name differs from that of the builtins in one
// word.
const char *coverage_library(const Toolchain *toolchain) {
  Words command = NULL;
  ADD_WORDS(command, toolchain->clang, "--rtlib=compiler-rt", "-print-libgcc-file-name");
  char *builtins = output_of(command, NULL);
  builtins[strcspn(builtins, "\n")] = '\0';
  const char *word = strstr(file_name_of(builtins), "builtins");
  if (!word) return NULL;
  const char *library = format("%.*sprofile%s", (int)(word - builtins), builtins, word + strlen("builtins"));
  return exists(library) ? library : NULL;
}

void name_coverage_files(Words *command, const char *stem) {
  const char *whole = path_from(getcwd(NULL, 0), stem);
  ADD_WORDS(*command, "-Xclang", format("-coverage-notes-file=%s.gcno", whole), "-Xclang",
            format("-coverage-data-file=%s.gcda", whole));
}

Words *steps_to_embed_coverage_library(const Toolchain *toolchain, const char *object) {
  static const char *const symbols[] = {
      "llvm_gcda_*",      "llvm_gcov_init", "llvm_*_function*", "llvm_reset_counters", "llvm_writeout_files",
      "__llvm_profile_*", "lprof[A-Z]*",    "__gcov_*",         "reset_fn_list",       "writeout_fn_list"};
  const char *joined = format("%s/covered.o", scratch_folder());
  Words join = NULL;
  ADD_WORDS(join, "ld", "-r", object, coverage_library(toolchain), "-o", joined);
  Words weaken = NULL;
  ADD_WORDS(weaken, "objcopy", "--wildcard", joined, object);
  for (size_t i = 0; i < sizeof symbols / sizeof *symbols; ++i)
    ADD_WORDS(weaken, "--weaken-symbol", symbols[i]);
  Words *steps = NULL;
  arrput(steps, join);
  arrput(steps, weaken);
  return steps;
}
