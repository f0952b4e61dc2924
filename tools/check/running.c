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

static pid_t start_job(Job *jobs, ptrdiff_t index, Words plugin_options) {
  Job *job = &jobs[index];
  // The build's other warnings are not this command's business, and its -Werror must not stop it.
  ADD_WORDS(job->command, "-fsyntax-only", "-w", "-fplugin-arg-gpubounds-warnings-only",
            format("-fplugin-arg-gpubounds-records=%s", scratch_file(index, "records")));
  FOR_EACH(option, plugin_options) arrput(job->command, format("-fplugin-arg-gpubounds-%s", *option));
  pid_t process = job->problem ? -1 : start_process(job->command, job->folder, scratch_file(index, "log"));
  if (process < 0 && !job->problem) job->problem = "Clang did not start";
  return process;
}

static void show_progress(ptrdiff_t done, ptrdiff_t count) {
  if (!isatty(STDERR_FILENO)) return;
  fputs("\r\033[K", stderr);
  if (done < count) fprintf(stderr, "Checked %td of %td files", done, count);
}

static void run_all(Job *jobs, Words plugin_options, long parallel_limit) {
  struct {
    pid_t key;
    Job *value;
  } *running = NULL;
  for (ptrdiff_t started = 0; started < arrlen(jobs) || hmlen(running);) {
    show_progress(started - hmlen(running), arrlen(jobs));
    if (started < arrlen(jobs) && hmlen(running) < parallel_limit) {
      pid_t process = start_job(jobs, started, plugin_options);
      if (process > 0) hmput(running, process, &jobs[started]);
      ++started;
      continue;
    }
    int status = 0;
    pid_t process = wait_for_process(-1, &status);
    if (process < 0) err(EXIT_TROUBLE, "cannot wait for Clang");
    Job *job = hmget(running, process);
    if (job && status) job->problem = status > KILLED_BY_SIGNAL ? "Clang was killed" : "it does not compile";
    (void)hmdel(running, process);
  }
  show_progress(0, 0);
  hmfree(running);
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
