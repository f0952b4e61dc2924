// Fails CUDA calls, which is an error with or without a GPU.
#include <csignal>
#include <cstdlib>
#include <gpubounds.h>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noinline)) void choose_badly() { cudaSetDevice(99); }

int main(int argc, char **argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "expected") gpubounds_expect_failures_begin();
  if (mode != "clean") choose_badly();
  if (mode == "expected") gpubounds_expect_failures_end();
  if (mode == "fork" && !fork()) return 0;
  if (mode == "killed") std::raise(SIGKILL);
  int status = 0;
  wait(&status);
  return WEXITSTATUS(status) * 10;
}
