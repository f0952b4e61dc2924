#include "running.h"

#include "commands.h"
#include "findings.h"
#include "support/files.h"
#include "support/process.h"

#include <err.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *scratch_file(ptrdiff_t job, const char *kind) {
  return format("%s/%td.%s", scratch_folder(), job, kind);
}

typedef struct {
  ptrdiff_t job;
  Side side;
} Run;

typedef struct {
  Job *jobs;
  Words plugin_options;
  struct {
    pid_t key;
    Run value;
  } *running;
} Runner;

static void start_run(Runner *runner, Run run) {
  Job *job = &runner->jobs[run.job];
  Words *command = &job->commands[run.side];
  if (job->problem || !*command) return;
  // The build's other warnings are not this command's business, and its -Werror must not stop it.
  ADD_WORDS(*command, "-fsyntax-only", "-w", "-fplugin-arg-gpubounds-warnings-only",
            format("-fplugin-arg-gpubounds-records=%s", scratch_file(run.job, "records")));
  FOR_EACH(option, runner->plugin_options) arrput(*command, format("-fplugin-arg-gpubounds-%s", *option));
  pid_t process = start_process(*command, job->folder, scratch_file(run.job, "log"));
  if (process < 0)
    job->problem = "Clang did not start";
  else
    hmput(runner->running, process, run);
}

// The device's run reads the host's code too, so most files need no second one.
static void finish_next_run(Runner *runner) {
  int status = 0;
  pid_t process = wait_for_process(-1, &status);
  if (process < 0) err(EXIT_TROUBLE, "cannot wait for Clang");
  if (hmgeti(runner->running, process) < 0) return;
  Run run = hmget(runner->running, process);
  (void)hmdel(runner->running, process);
  if (status)
    runner->jobs[run.job].problem = status > KILLED_BY_SIGNAL ? "Clang was killed" : "it does not compile";
  else if (run.side == FOR_DEVICE && asks_for_host_run(read_file(scratch_file(run.job, "records"), NULL)))
    start_run(runner, (Run){run.job, FOR_HOST});
}

static void show_progress(ptrdiff_t done, ptrdiff_t count) {
  if (!isatty(STDERR_FILENO)) return;
  fputs("\r\033[K", stderr);
  if (done < count) fprintf(stderr, "Checked %td of %td files", done, count);
}

static void run_all(Job *jobs, Words plugin_options, long parallel_limit) {
  Runner runner = {jobs, plugin_options, NULL};
  for (ptrdiff_t started = 0; started < arrlen(jobs) || hmlen(runner.running);) {
    show_progress(started - hmlen(runner.running), arrlen(jobs));
    if (started < arrlen(jobs) && hmlen(runner.running) < parallel_limit)
      start_run(&runner, (Run){started++, FOR_DEVICE});
    else
      finish_next_run(&runner);
  }
  show_progress(0, 0);
  hmfree(runner.running);
}

Findings run_jobs(Job *jobs, Words plugin_options, long parallel_limit) {
  run_all(jobs, plugin_options, parallel_limit);
  Findings findings = {.records = json_object_new_array()};
  ptrdiff_t failures = 0;
  FOR_EACH(job, jobs) {
    char *records = read_file(scratch_file(job - jobs, "records"), NULL);
    const char *log = read_file(scratch_file(job - jobs, "log"), NULL);
    if (log) fputs(log, stderr);
    if (!records && !job->problem) job->problem = "with its flags, Clang examines no device code";
    if (records && !add_records(findings.records, records, job->folder))
      job->problem = "its findings were cut off";
    if (job->problem) warnx("cannot check %s: %s", job->source, job->problem);
    failures += job->problem != NULL;
  }
  if (failures) warnx("%td of %td files were not checked", failures, arrlen(jobs));
  findings.is_complete = !failures;
  return findings;
}
