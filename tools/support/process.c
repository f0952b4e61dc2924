#include "process.h"

#include "files.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static pid_t *children; // Changed only while those signals are held.
static volatile sig_atomic_t stopped_by;

static void pass_on(int number) {
  stopped_by = number;
  FOR_EACH(child, children) kill(*child, number);
}

// Returns the mask to go back to.
static sigset_t hold_signals(void) {
  sigset_t held, before;
  sigemptyset(&held);
  for (size_t i = 0; i < sizeof stop_signals / sizeof *stop_signals; ++i) {
    struct sigaction old;
    sigaction(stop_signals[i], NULL, &old);
    if (old.sa_handler != SIG_IGN)
      sigaction(stop_signals[i], &(struct sigaction){.sa_handler = pass_on, .sa_flags = SA_RESTART}, NULL);
    sigaddset(&held, stop_signals[i]);
  }
  sigprocmask(SIG_BLOCK, &held, &before);
  return before;
}

pid_t start_process(Words command, const char *folder, const char *log) {
  sigset_t mask = hold_signals();
  if (stopped_by) exit(KILLED_BY_SIGNAL + stopped_by);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (log) {
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  }
  if (folder) posix_spawn_file_actions_addchdir_np(&actions, folder);
  Words arguments = NULL;
  add_all(&arguments, command);
  arrput(arguments, NULL);

  pid_t child = -1;
  errno = posix_spawnp(&child, command[0], &actions, &attributes, (char **)arguments, environ);
  if (errno)
    warn("cannot run %s%s%s", command[0], folder ? " in " : "", folder ? folder : "");
  else
    arrput(children, child);
  sigprocmask(SIG_SETMASK, &mask, NULL);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  arrfree(arguments);
  return child;
}

pid_t wait_for_process(pid_t process, int *status) {
  int ending = 0;
  process = waitpid(process, &ending, 0);
  *status = WIFSIGNALED(ending) ? KILLED_BY_SIGNAL + WTERMSIG(ending) : WEXITSTATUS(ending);
  sigset_t mask = hold_signals();
  for (ptrdiff_t i = 0; i < arrlen(children); ++i)
    if (children[i] == process) arrdelswap(children, i);
  sigprocmask(SIG_SETMASK, &mask, NULL);
  return process;
}

static int run_with_log(Words command, const char *log) {
  int status = CANNOT_RUN;
  pid_t child = start_process(command, NULL, log);
  if (child > 0) wait_for_process(child, &status);
  return status;
}

int run_process(Words command) { return run_with_log(command, NULL); }

char *output_of(Words command, int *status) {
  const char *log = format("%s/output", scratch_folder());
  int own_status = run_with_log(command, log);
  if (status) *status = own_status;
  char *output = read_file(log, NULL);
  return output ? output : "";
}

const char *find_program(const char *name) {
  if (strchr(name, '/')) return access(name, X_OK) ? NULL : name;
  const char *path = getenv("PATH");
  for (char *folders = format("%s", path ? path : ""); folders;) {
    const char *folder = strsep(&folders, ":");
    const char *program = format("%s/%s", *folder ? folder : ".", name);
    if (!access(program, X_OK)) return program;
  }
  return NULL;
}
