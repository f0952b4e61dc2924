// Tests each thing that a checked program needs, and says what to install.
#include "commands.h"
#include "support/files.h"
#include "support/process.h"
#include "toolchain.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST_DRIVER = 12040 };

const char doctor_usage[] =
    "Usage: gpubounds doctor\n"
    "Tests the compiler, the toolkit, the driver and the GPU, and runs a program with a known fault.\n"
    "Exits 0 if the fault was reported, and 1 if something is missing.\n";

// Only the run can find this fault: the index comes from the command line.
static const char faulty_program[] = "__global__ void store(int *block, int index) { block[index] = 1; }\n"
                                     "int main(int count, char **) {\n"
                                     "  int *block = nullptr;\n"
                                     "  cudaMalloc(&block, 4 * sizeof(int));\n"
                                     "  store<<<1, 1>>>(block, 3 + count);\n"
                                     "  cudaFree(block);\n"
                                     "}\n";

// Prints the problem if there is one, and else what was found. Returns whether all is well.
static bool tell(const char *subject, const char *problem, const char *finding) {
  printf("%-8s %-9s %s\n", problem ? "PROBLEM" : "ok", subject, problem ? problem : finding);
  fflush(stdout);
  return !problem;
}

static void advise(const char *subject, const char *advice) {
  printf("%-8s %-9s %s\n", "note", subject, advice);
}

// Clang says no more than "posix_spawn failed" when it lacks one.
static bool examine_tools(const char *clang) {
  static const struct {
    const char *name, *debian, *conda;
  } tools[] = {{"clang-linker-wrapper", "clang-tools-" CLANG_MAJOR_VERSION, "clang-tools"},
               {"llvm-offload-binary", "llvm-" CLANG_MAJOR_VERSION, "llvm-tools"},
               {"g++", "g++", "gxx"}};
  const char *folder = folder_of(realpath(clang, NULL));
  bool has_all = true;
  for (size_t i = 0; i < sizeof tools / sizeof *tools; ++i)
    if (!exists(format("%s/%s", folder, tools[i].name)) && !find_program(tools[i].name))
      has_all = tell("tools",
                     format("a checked build needs %s. Install %s (conda: %s)", tools[i].name,
                            tools[i].debian, tools[i].conda),
                     "");
  return has_all;
}

static bool examine_toolkit(Toolkit *toolkit) {
  const char *problem = find_toolkit(NULL, toolkit);
  if (!problem && !exists(format("%s/include/curand_mtgp32_kernel.h", toolkit->root)))
    problem =
        format("Clang needs cuRAND's headers. Install libcurand-dev for the toolkit in %s", toolkit->root);
  return tell("toolkit", problem,
              problem ? "" : format("CUDA %u.%u in %s", toolkit->major, toolkit->minor, toolkit->root));
}

static bool examine_driver(const Gpus *gpus, const Toolkit *toolkit) {
  int needed = (int)toolkit->major * 1000 > OLDEST_DRIVER ? (int)toolkit->major * 1000 : OLDEST_DRIVER;
  const char *advice =
      format("Install NVIDIA's driver for CUDA %d.%d or later", needed / 1000, needed % 1000 / 10);
  const char *found = format("for CUDA %d.%d", gpus->driver_version / 1000, gpus->driver_version % 1000 / 10);
  if (!gpus->driver_version) return tell("driver", format("none was found. %s", advice), "");
  if (!tell("driver", gpus->driver_version < needed ? format("it is %s. %s", found, advice) : NULL, found))
    return false;
  for (ptrdiff_t i = 0; i < arrlen(gpus->names); ++i)
    tell("GPU", NULL, format("%s (%s)", gpus->names[i], gpus->architectures[i]));
  return gpus->names ||
         tell("GPU",
              "the driver sees none. Check nvidia-smi and CUDA_VISIBLE_DEVICES; in Docker, add --gpus all",
              "");
}

static bool build_known_fault(const char *program) {
  const char *source = format("%s.cu", program);
  FILE *file = fopen(source, "we");
  if (!file || fputs(faulty_program, file) < 0 || fclose(file)) err(EXIT_TROUBLE, "cannot write %s", source);
  Words command = NULL;
  ADD_WORDS(command, installed_file("bin/gpubounds-nvcc"), source, "-o", program);
  int status = 0;
  const char *output = output_of(command, &status);
  return tell("build", status ? format("a small program does not build:\n%s", output) : NULL,
              "a small program builds checked");
}

static bool run_known_fault(const char *program) {
  setenv("GPUBOUNDS_OPTIONS", "summary=1", true);
  Words command = NULL;
  ADD_WORDS(command, program);
  int status = 0;
  const char *output = output_of(command, &status);
  bool is_reported =
      status == EXIT_FINDINGS && strstr(output, "[out-of-bounds]") && strstr(output, "SUMMARY: 1 error");
  if (strstr(output, "were not seen"))
    advise("CUPTI", "not in use, so calls from unchecked code go unseen. Install cuda-cupti, or add its "
                    "folder to LD_LIBRARY_PATH");
  return tell("run",
              is_reported ? NULL
                          : format("a known fault was not reported as it should be (exit status %d):\n%s",
                                   status, output),
              "a known fault is reported");
}

int doctor_command(int count, char **arguments) {
  if (count > 1 && (!strcmp(arguments[1], "--help") || !strcmp(arguments[1], "-h")))
    return fputs(doctor_usage, stdout) < 0;
  if (count > 1) errx(EXIT_TROUBLE, "doctor takes no arguments");
  Toolchain toolchain = {0};
  const char *problem = find_clang(&toolchain.clang);
  bool has_clang = tell("compiler", problem, problem ? "" : toolchain.clang);
  bool has_tools = has_clang && examine_tools(toolchain.clang);
  if (has_clang && !openmp_library(&toolchain))
    advise("OpenMP", "CUDA files that use it need libomp-" CLANG_MAJOR_VERSION "-dev");
  const char *program = format("%s/known_fault", scratch_folder());
  bool builds = examine_toolkit(&toolchain.toolkit) && has_tools && build_known_fault(program);
  Gpus gpus = find_gpus();
  bool has_gpu = examine_driver(&gpus, &toolchain.toolkit);
  if (builds && !has_gpu)
    puts("Builds and static warnings work on this machine. Checked programs need a GPU to run.");
  return builds && has_gpu && run_known_fault(program) ? EXIT_SUCCESS : EXIT_FINDINGS;
}
