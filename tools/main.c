#include "commands.h"

#include <stdio.h>
#include <string.h>

int main(int count, char **arguments) {
  const char *command = count > 1 ? arguments[1] : "";
  if (!strcmp(command, "build")) return build_command(count - 1, arguments + 1);
  if (!strcmp(command, "run")) return run_command(count - 1, arguments + 1);
  if (!strcmp(command, "report")) return report_command(count - 1, arguments + 1);
  if (!strcmp(command, "--version")) return puts("gpubounds " GPUBOUNDS_VERSION) < 0;
  // CTest and other callers give a tool's path no subcommand.
  if (*command == '-' && strcmp(command, "--help") != 0 && strcmp(command, "-h") != 0)
    return run_command(count, arguments);
  if (*command && *command != '-') fprintf(stderr, "gpubounds: unknown command '%s'\n\n", command);
  fprintf(*command == '-' ? stdout : stderr, "%s\n%s", run_usage, report_usage);
  return *command == '-' ? 0 : EXIT_TROUBLE;
}
