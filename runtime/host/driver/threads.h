// The runtime's own threads, and their deadlines.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <time.h>

// The program's signals stay with the program's threads.
bool start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

struct timespec after_milliseconds(long milliseconds);
bool has_passed(struct timespec deadline);
