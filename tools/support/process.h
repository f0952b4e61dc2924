// Runs other programs. A signal that would stop this process goes to them instead.
#pragma once

#include "words.h"

#include <sys/types.h>

enum { CANNOT_RUN = 127, KILLED_BY_SIGNAL = 128 };

// Starts the command in `folder`, with its stdout and stderr in the file `log`. Either may be null.
// Returns -1, after a message, if it cannot.
pid_t start_process(Words command, const char *folder, const char *log);
// Waits for `process`, or for any if that is -1. Returns which one ended, and its status as a shell gives it.
pid_t wait_for_process(pid_t process, int *status);
int run_process(Words command);
// Runs the command, and returns all that it printed. `status` may be null.
char *output_of(Words command, int *status);
// The program of this name on the PATH, or null. A name with a slash is only tested.
const char *find_program(const char *name);
