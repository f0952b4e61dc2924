// Runs a checked program under compute-sanitizer's flags.
#include "commands.h"
#include "common/abi.h"
#include "report/destinations.h"
#include "report/options.h"
#include "support/files.h"
#include "support/process.h"
#include "toolchain.h"

#include <err.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

const char run_usage[] =
    "Usage: gpubounds run [FLAGS] PROGRAM [ARGUMENTS...]\n"
    "Runs a program that was built with the plugin, and fails if nothing in it was checked.\n"
    "The flags are those of compute-sanitizer's memcheck:\n"
    "  --tool memcheck               --log-file FILE (default: stdout)\n"
    "  --leak-check full|no (no)     --error-exitcode NUMBER (1)\n"
    "  --report-api-errors all|explicit|no\n"
    "  --suppressions FILE (in Valgrind's format)\n"
    "Flags that only tune compute-sanitizer, such as --padding, are accepted and not needed.\n";

enum { TOOL = 256, LOG_FILE, LEAK_CHECK, EXIT_CODE, API_ERRORS, SUPPRESSIONS, HELP, NEEDLESS };

// Needless flags ask for what gpubounds always does, or shape only compute-sanitizer's own work and output.
static const struct option flags[] = {
    {"tool", required_argument, NULL, TOOL},
    {"log-file", required_argument, NULL, LOG_FILE},
    {"leak-check", required_argument, NULL, LEAK_CHECK},
    {"error-exitcode", required_argument, NULL, EXIT_CODE},
    {"report-api-errors", required_argument, NULL, API_ERRORS},
    {"suppressions", required_argument, NULL, SUPPRESSIONS},
    {"help", no_argument, NULL, HELP},
    {"backtrace-short", optional_argument, NULL, NEEDLESS},
    {"check-api-memory-access", required_argument, NULL, NEEDLESS},
    {"check-cache-control", optional_argument, NULL, NEEDLESS},
    {"check-device-heap", required_argument, NULL, NEEDLESS},
    {"check-exit-code", required_argument, NULL, NEEDLESS},
    {"demangle", required_argument, NULL, NEEDLESS},
    {"destroy-on-device-error", required_argument, NULL, NEEDLESS},
    {"force-blocking-launches", optional_argument, NULL, NEEDLESS},
    {"force-synchronization-limit", required_argument, NULL, NEEDLESS},
    {"kill", optional_argument, NULL, NEEDLESS},
    {"language", required_argument, NULL, NEEDLESS},
    {"launch-timeout", required_argument, NULL, NEEDLESS},
    {"max-connections", required_argument, NULL, NEEDLESS},
    {"num-callers-device", required_argument, NULL, NEEDLESS},
    {"num-callers-host", required_argument, NULL, NEEDLESS},
    {"nvtx", required_argument, NULL, NEEDLESS},
    {"padding", required_argument, NULL, NEEDLESS},
    {"print-level", required_argument, NULL, NEEDLESS},
    {"print-limit", required_argument, NULL, NEEDLESS},
    {"quiet", no_argument, NULL, NEEDLESS},
    {"require-cuda-init", required_argument, NULL, NEEDLESS},
    {"show-backtrace", required_argument, NULL, NEEDLESS},
    {"strip-paths", required_argument, NULL, NEEDLESS},
    {"target-processes", required_argument, NULL, NEEDLESS},
    {"track-stream-ordered-races", required_argument, NULL, NEEDLESS},
    {0},
};

// Whether the value is the last of the choices, which is the one that turns a thing off.
static bool is_refusal(const char *flag, const char *value, const char *choices) {
  for (const char *choice = choices; *choice; choice += strspn(choice, "|")) {
    size_t length = strcspn(choice, "|");
    if (length == strlen(value) && !strncasecmp(choice, value, length)) return !choice[length];
    choice += length;
  }
  errx(EXIT_TROUBLE, "--%s takes %s, not '%s'", flag, choices, value);
}

static void add_setting(FILE *settings, const char *key, const char *value) {
  char quote = strchr(value, '"') ? '\'' : '"';
  if (strchr(value, quote)) errx(EXIT_TROUBLE, "a path cannot hold both kinds of quote: %s", value);
  fprintf(settings, ":%s=%c%s%c", key, quote, value, quote);
}

// The checked processes add to the log, and CTest expects it to exist even if there are none.
static void start_log(const char *path) {
  FILE *log = strchr(path, '%') || process_rank() >= 0 ? NULL : fopen(path, "we");
  if (log) fclose(log);
}

static void translate(int flag, const char *name, FILE *settings) {
  switch (flag) {
  case TOOL: is_refusal(name, optarg, "memcheck"); break;
  case LEAK_CHECK: fprintf(settings, ":detect_leaks=%d", !is_refusal(name, optarg, "full|no")); break;
  case API_ERRORS:
    fprintf(settings, ":report_api_errors=%d", !is_refusal(name, optarg, "all|explicit|no"));
    break;
  case EXIT_CODE: add_setting(settings, "exitcode", optarg); break;
  case SUPPRESSIONS: add_setting(settings, "suppressions", optarg); break;
  case LOG_FILE:
    add_setting(settings, "log_path", optarg);
    start_log(optarg);
    break;
  case HELP: exit(fputs(run_usage, stdout) < 0);
  case NEEDLESS: break;
  default: errx(EXIT_TROUBLE, "see gpubounds run --help");
  }
}

// compute-sanitizer's switches may be followed by yes or no.
static void skip_answer(int count, char **arguments) {
  if (optind + 1 < count && (!strcmp(arguments[optind], "yes") || !strcmp(arguments[optind], "no"))) ++optind;
}

// The defaults are compute-sanitizer's, GPUBOUNDS_OPTIONS overrides them, and the flags override both.
static void set_options(int count, char **arguments) {
  char *text = NULL;
  size_t length = 0;
  const char *given = getenv("GPUBOUNDS_OPTIONS");
  FILE *settings = open_memstream(&text, &length);
  if (!settings) abort();
  fprintf(settings, "summary=1:detect_leaks=0:log_path=stdout:%s", given ? given : "");
  for (int index = 0, flag = 0; (flag = getopt_long(count, arguments, "+", flags, &index)) != -1;) {
    translate(flag, flags[index].name, settings);
    if (flags[index].has_arg == optional_argument) skip_answer(count, arguments);
  }
  fclose(settings);
  if (!parse_options(text, stderr)) exit(EXIT_TROUBLE);
  setenv("GPUBOUNDS_OPTIONS", text, true);
  free(text);
}

int run_command(int count, char **arguments) {
  set_options(count, arguments);
  if (optind == count) errx(EXIT_TROUBLE, "no program to run; see gpubounds run --help");
  const char *witness = format("%s/witness", scratch_folder());
  FILE *empty = fopen(witness, "we");
  if (!empty || fclose(empty)) err(EXIT_TROUBLE, "cannot create %s", witness);
  setenv(WITNESS_VARIABLE, witness, true);
  // The driver then loads the runtime into programs that have no checked code of their own, but load some.
  setenv(INJECTION_VARIABLE, installed_file("lib/" RUNTIME_LIBRARY_NAME), false);
  Words command = NULL;
  add_words(&command, (Words)arguments + optind);
  int status = 0;
  pid_t program = start_process(command, NULL, NULL);
  if (program < 0) return EXIT_TROUBLE;
  wait_for_process(program, &status);
  const char *marks = read_file(witness, NULL);
  if (marks && strchr(marks, WITNESS_CHECKED))
    return !status && strchr(marks, WITNESS_ERROR) ? (int)options.exitcode : status;
  warnx("nothing in %s was checked. Build it with gpubounds build or -fplugin=gpubounds.so.",
        arguments[optind]);
  return status ? status : EXIT_TROUBLE;
}
