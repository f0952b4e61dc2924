#include "signals.h"

#include <errno.h>
#include <execinfo.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

// Each handler of the program gets an interceptor of its own. A program that saves one and later restores
// or calls it then gets just the behaviour that it had saved.
#define INTERCEPTORS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
enum { INTERCEPTOR_COUNT = 8 };

static const int intercepted[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static struct sigaction behind[NSIG][INTERCEPTOR_COUNT];
static int used[NSIG];
static void (*listener)(const Signal *signal);
static _Thread_local Signal handled;

static void go_in_front(int number);

// A handler that has left by a jump no longer has its signal blocked.
const Signal *crash_being_handled(void) {
  sigset_t blocked;
  return handled.is_crash && !pthread_sigmask(SIG_BLOCK, NULL, &blocked) &&
                 sigismember(&blocked, handled.number)
             ? &handled
             : NULL;
}

__attribute__((noinline)) static void intercept(const struct sigaction *own, int number, siginfo_t *details,
                                                void *context) {
  enum { HANDLER_FRAMES = 3 }; // This function, the interceptor, and the kernel's trampoline.
  int saved_errno = errno;
  void *addresses[HANDLER_FRAMES + TRACE_DEPTH];
  Signal caught = {.number = number,
                   .is_fatal = own->sa_handler == SIG_DFL,
                   .is_crash =
                       number != SIGINT && number != SIGTERM && number != SIGHUP && number != SIGQUIT};
  if (number == SIGSEGV || number == SIGBUS) caught.address = details->si_addr;
  for (int i = HANDLER_FRAMES, depth = backtrace(addresses, HANDLER_FRAMES + TRACE_DEPTH); i < depth; ++i)
    caught.return_addresses[caught.depth++] =
        (uintptr_t)addresses[i] + (i == HANDLER_FRAMES); // That one is no return address.
  listener(&caught);
  errno = saved_errno;
  if (caught.is_fatal) {
    sigaction(number, own, NULL);
    (void)raise(number);
    return;
  }
  handled = caught;
  if (own->sa_flags & SA_SIGINFO)
    own->sa_sigaction(number, details, context);
  else
    own->sa_handler(number);
  handled.is_crash = false;
  // A handler that gives up restores the default, and the signal then comes again.
  saved_errno = errno;
  if (caught.is_crash) go_in_front(number);
  errno = saved_errno;
}

// The empty asm keeps the call from becoming a jump, so that the frames can be counted.
#define DEFINE_INTERCEPTOR(index)                                                                            \
  static void intercept_##index(int number, siginfo_t *details, void *context) {                             \
    intercept(&behind[number][index], number, details, context);                                             \
    __asm__ volatile("");                                                                                    \
  }
INTERCEPTORS(DEFINE_INTERCEPTOR)

#define NAME_INTERCEPTOR(index) intercept_##index,
static void (*const interceptors[])(int, siginfo_t *, void *) = {INTERCEPTORS(NAME_INTERCEPTOR)};

static void go_in_front(int number) {
  struct sigaction present;
  if (sigaction(number, NULL, &present) || present.sa_handler == SIG_IGN) return;
  int index = used[number];
  for (int i = 0; i < used[number]; ++i) {
    if (present.sa_sigaction == interceptors[i]) return;
    if (present.sa_handler == behind[number][i].sa_handler) index = i;
  }
  if (index == INTERCEPTOR_COUNT) return;
  used[number] += index == used[number];
  behind[number][index] = present;
  present.sa_sigaction = interceptors[index];
  present.sa_flags |= SA_SIGINFO | (behind[number][index].sa_handler == SIG_DFL ? SA_ONSTACK : 0);
  sigaction(number, &present, &behind[number][index]);
}

// Without it, a stack overflow in this thread would leave no room for the handler.
static void provide_signal_stack(void) {
  enum { STACK_BYTES = 64 << 10 };
  static _Alignas(16) char room[STACK_BYTES];
  stack_t present;
  if (!sigaltstack(NULL, &present) && present.ss_flags & SS_DISABLE)
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
}

void intercept_signals(void (*notify)(const Signal *signal)) {
  if (!listener) {
    backtrace((void *[1]){0}, 1); // Its first call loads a library, which a handler must not do.
    provide_signal_stack();
    listener = notify;
  }
  for (size_t i = 0; i < sizeof intercepted / sizeof *intercepted; ++i) go_in_front(intercepted[i]);
}
