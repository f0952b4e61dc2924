// Runs a build with gpubounds-nvcc standing in for nvcc.
#include "commands.h"
#include "environment.h"
#include "ledger.h"
#include "nvcc/targets.h"
#include "preloading.h"
#include "support/files.h"
#include "support/process.h"

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

const char build_usage[] =
    "Usage: gpubounds build [FLAGS] COMMAND [ARGUMENTS...]\n"
    "Runs a build, such as make, with gpubounds-nvcc in place of nvcc. Fails if nothing was compiled "
    "checked.\n"
    "  --arch sm_NN|native   Compile for this architecture only.\n"
    "  --unchecked PATTERN   Leave the files that match to nvcc. It can be given several times.\n"
    "  --option OPTION       Give the plugin an option, such as explain.\n";

// Each but --help is the flag of gpubounds-nvcc whose name ends so.
static const struct option flags[] = {
    {"arch", required_argument, NULL, 0},
    {"unchecked", required_argument, NULL, 0},
    {"option", required_argument, NULL, 0},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static Words read_flags(int count, char **arguments) {
  Words words = NULL;
  for (int index = 0, flag = 0; (flag = getopt_long(count, arguments, "+h", flags, &index)) != -1;) {
    if (flag == 'h') exit(fputs(build_usage, stdout) < 0);
    if (flag) errx(EXIT_TROUBLE, "see gpubounds build --help");
    arrput(words, format("--gpubounds-%s=%s", flags[index].name, optarg));
  }
  if (optind == count) errx(EXIT_TROUBLE, "no build command; see gpubounds build --help");
  return words;
}

static void prepare_environment(const Toolchain *toolchain) {
  preload_into_children(toolchain);
  if (!find_program("nvcc")) append_to_variable("PATH", toolchain->toolkit.programs);
  setenv(STAND_IN_VARIABLE, installed_file("bin/gpubounds-nvcc"), true);
  // A cache would file checked and unchecked objects under the same command.
  unsetenv("CCACHE_NODISABLE");
  setenv("CCACHE_DISABLE", "1", true);
}

int build_command(int count, char **arguments) {
  Words own_flags = read_flags(count, arguments);
  Toolchain toolchain = find_toolchain(NULL);
  NvccLine line = read_nvcc_line(own_flags, NULL);
  const char *problem = line.problem;
  if (problem || (has_option(&line, "gpubounds-arch") && !read_targets(&line, &toolchain.toolkit, &problem)))
    errx(EXIT_TROUBLE, "%s", problem);
  open_ledger();
  setenv(FLAGS_VARIABLE, quote_words(own_flags), true);
  prepare_environment(&toolchain);

  Words command = NULL;
  add_words(&command, (Words)arguments + optind);
  int status = run_process(command);
  if (summarize_ledger() || status) return status;
  warnx("nothing was compiled checked. If the build was up to date, clean it first. If it clears the "
        "environment, name gpubounds-nvcc as its compiler.");
  return EXIT_TROUBLE;
}
