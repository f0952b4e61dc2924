// Gives the compiler's warnings for a set of files, without building them.
#include "commands.h"
#include "documents.h"
#include "findings.h"
#include "running.h"

#include <err.h>
#include <getopt.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

const char check_usage[] =
    "Usage: gpubounds check [OPTIONS] FILES... [-- FLAGS]\n"
    "       gpubounds check [OPTIONS] -p BUILD_DIR [FILES...]\n"
    "Finds the faults that are certain at compile time. It needs no GPU and writes no objects.\n"
    "FLAGS are Clang's or nvcc's. Exits 0 without findings, 1 with findings, and 2 if it could\n"
    "not check every file.\n"
    "  -p BUILD_DIR         Take the files and flags from its compile_commands.json.\n"
    "  --diff REV           Keep the findings that touch lines changed since this git revision.\n"
    "  --format FORMAT      text, json, sarif or github.\n"
    "  -o, --output FILE    Write the findings here instead of to stdout.\n"
    "  --no-warn KINDS      Leave out these kinds, such as misaligned,null-pointer.\n"
    "  --suppressions FILE  Leave out what this file in Valgrind's format matches.\n"
    "  --full               Print every frame, and every name in full.\n"
    "  -j, --jobs N         Check this many files at once. The default is one for each processor.\n";

typedef struct {
  Words files, flags, plugin_options;
  const char *build_folder, *revision;
  Suppression *suppressions;
  Output output;
  long parallel_limit;
} Request;

static long read_job_count(const char *text) {
  char *end = NULL;
  long count = strtol(text, &end, 10);
  if (*end || count < 1) errx(EXIT_TROUBLE, "--jobs takes a positive number, not '%s'", text);
  return count;
}

static long processor_count(void) {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
}

static Request read_request(int count, char **arguments) {
  enum { FILE_NAME = 1 };
  static const struct option flags[] = {{"diff", required_argument, NULL, 'd'},
                                        {"format", required_argument, NULL, 'f'},
                                        {"output", required_argument, NULL, 'o'},
                                        {"no-warn", required_argument, NULL, 'n'},
                                        {"suppressions", required_argument, NULL, 's'},
                                        {"full", no_argument, NULL, 'F'},
                                        {"jobs", required_argument, NULL, 'j'},
                                        {"help", no_argument, NULL, 'h'},
                                        {0}};
  Request request = {.parallel_limit = processor_count()};
  for (int flag = 0; (flag = getopt_long(count, arguments, "-p:o:j:h", flags, NULL)) != -1;) {
    switch (flag) {
    case FILE_NAME: arrput(request.files, optarg); break;
    case 'p': request.build_folder = optarg; break;
    case 'd': request.revision = optarg; break;
    case 'f': request.output.format = read_format(optarg); break;
    case 'o': request.output.path = optarg; break;
    case 'n': arrput(request.plugin_options, format("no-warn=%s", optarg)); break;
    case 'F': request.output.is_full = true; break;
    case 'j': request.parallel_limit = read_job_count(optarg); break;
    case 's':
      if (!load_suppressions(optarg, &request.suppressions)) exit(EXIT_TROUBLE);
      break;
    case 'h': exit(fputs(check_usage, stdout) < 0 ? EXIT_TROUBLE : 0);
    default: errx(EXIT_TROUBLE, "the compiler's flags go after --; see gpubounds check --help");
    }
  }
  // pre-commit puts the files at the end of the line.
  for (int i = optind; i < count; ++i) {
    bool is_file = (has_suffix(arguments[i], ".cu") || has_suffix(arguments[i], ".cuh")) &&
                   *arguments[i] != '-' && strcmp(arguments[i - 1], "-include") != 0 &&
                   strcmp(arguments[i - 1], "--pre-include") != 0;
    if (is_file)
      arrput(request.files, arguments[i]);
    else
      arrput(request.flags, arguments[i]);
  }
  if (!request.files && !request.build_folder)
    errx(EXIT_TROUBLE, "no files to check; see gpubounds check --help");
  if (request.flags && request.build_folder)
    errx(EXIT_TROUBLE, "-p takes the flags from the build, so give none after --");
  return request;
}

int check_command(int count, char **arguments) {
  Request request = read_request(count, arguments);
  Changes changes = request.revision ? changes_since(request.revision) : (Changes){0};
  Job *jobs = request.build_folder ? jobs_from_database(request.build_folder, request.files)
                                   : jobs_for_files(request.files, request.flags);
  Findings findings = run_jobs(jobs, request.plugin_options, request.parallel_limit);
  findings.records =
      select_records(findings.records, request.suppressions, request.revision ? &changes : NULL);
  write_findings(findings, request.output);
  if (!findings.is_complete) return EXIT_TROUBLE;
  return json_length(findings.records) ? EXIT_FINDINGS : 0;
}
