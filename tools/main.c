#include "commands.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static const struct {
  const char *name;
  int (*function)(int count, char **arguments);
  const char *usage;
} commands[] = {
    {"build", build_command, build_usage},    {"check", check_command, check_usage},
    {"run", run_command, run_usage},          {"report", report_command, report_usage},
    {"doctor", doctor_command, doctor_usage},
};

enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

int main(int count, char **arguments) {
  const char *name = count > 1 ? arguments[1] : "";
  for (size_t i = 0; i < COMMAND_COUNT; ++i)
    if (!strcmp(name, commands[i].name)) return commands[i].function(count - 1, arguments + 1);
  if (!strcmp(name, "--version")) return puts("gpubounds " GPUBOUNDS_VERSION) < 0;
  bool wants_help = !strcmp(name, "--help") || !strcmp(name, "-h") || !strcmp(name, "help");
  // CTest and other callers give a tool's path no subcommand.
  if (*name == '-' && !wants_help) return run_command(count, arguments);
  if (*name && !wants_help) fprintf(stderr, "gpubounds: unknown command '%s'\n\n", name);
  for (size_t i = 0; i < COMMAND_COUNT; ++i)
    fprintf(wants_help ? stdout : stderr, "%s%s", i ? "\n" : "", commands[i].usage);
  return wants_help ? 0 : EXIT_TROUBLE;
}
