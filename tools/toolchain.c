#include "toolchain.h"

#include "commands.h"
#include "support/files.h"
#include "support/process.h"

#include <cuda.h>
#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST_CUDA = 12 };

const char *installed_file(const char *path) {
  char *self = realpath("/proc/self/exe", NULL);
  if (!self) err(EXIT_TROUBLE, "cannot find its own installation through /proc/self/exe");
  return format("%s/%s", folder_of(folder_of(self)), path);
}

static const char *setting(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

// The resource folder of a Clang is named for its version, and looking for it takes no process.
static bool is_our_clang(const char *program) {
  char *real = program ? realpath(program, NULL) : NULL;
  if (!real) return false;
  if (has_prefix(file_name_of(real), "clang") &&
      exists(format("%s/../lib/clang/" CLANG_MAJOR_VERSION, folder_of(real))))
    return true;
  Words command = NULL;
  ADD_WORDS(command, program, "--version");
  return strstr(output_of(command, NULL), "clang version " CLANG_MAJOR_VERSION ".");
}

const char *find_clang(const char **clang) {
  const char *chosen = setting("GPUBOUNDS_CLANG");
  const char *names[] = {installed_file("bin/clang-" CLANG_MAJOR_VERSION), BUILD_CLANG_PATH,
                         "clang++-" CLANG_MAJOR_VERSION, "clang++"};
  for (size_t i = 0; i < (chosen ? 1 : sizeof names / sizeof *names); ++i)
    if (is_our_clang(*clang = find_program(chosen ? chosen : names[i]))) return NULL;
  return chosen ? format("GPUBOUNDS_CLANG is %s, which is not Clang " CLANG_MAJOR_VERSION, chosen)
                : "Clang " CLANG_MAJOR_VERSION " was not found. Install clang-" CLANG_MAJOR_VERSION
                  ", or set GPUBOUNDS_CLANG to its clang++";
}

// NVIDIA's and Debian's toolkits have their headers in include/, and conda's only under targets/.
static bool read_toolkit(const char *folder, Toolkit *toolkit) {
  char *top = realpath(folder, NULL);
  if (!top) return false;
  const char *target = format("%s/targets/x86_64-linux", top);
  toolkit->root = exists(format("%s/include/cuda.h", top)) ? top : target;
  toolkit->programs = exists(format("%s/bin/ptxas", top)) ? format("%s/bin", top) : "/usr/bin";
  toolkit->nvcc = format("%s/nvcc", toolkit->programs);
  const char *header = read_file(format("%s/include/cuda_runtime_api.h", toolkit->root), NULL);
  static const char definition[] = "#define CUDART_VERSION ";
  const char *version = header ? strstr(header, definition) : NULL;
  if (!version || !exists(toolkit->nvcc)) return false;
  unsigned long number = strtoul(version + strlen(definition), NULL, 10);
  toolkit->major = number / 1000;
  toolkit->minor = number % 1000 / 10;
  return true;
}

// A script or a compiler cache may stand for nvcc, so one that lies in no toolkit is asked where its own is.
static bool read_toolkit_of(const char *nvcc, Toolkit *toolkit) {
  char *real = nvcc ? realpath(nvcc, NULL) : NULL;
  if (!real || !strcmp(file_name_of(real), "gpubounds-nvcc") || setting("GPUBOUNDS_ASKING_NVCC"))
    return false;
  if (exists(format("%s.profile", real)) && read_toolkit(format("%s/..", folder_of(real)), toolkit))
    return true;
  Words command = NULL;
  ADD_WORDS(command, "env", "GPUBOUNDS_ASKING_NVCC=1", nvcc, "--dryrun", "none.o");
  static const char label[] = "#$ _HERE_=";
  char *here = strstr(output_of(command, NULL), label);
  return here && read_toolkit(format("%s/..", strsep(&here, "\n") + strlen(label)), toolkit);
}

static const char *locate_toolkit(const char *nvcc, Toolkit *toolkit) {
  if (nvcc && read_toolkit_of(find_program(nvcc), toolkit)) return NULL;
  static const char *const variables[] = {"CUDA_HOME", "CUDA_PATH"};
  for (size_t i = 0; i < sizeof variables / sizeof *variables; ++i) {
    const char *folder = setting(variables[i]);
    if (folder && !read_toolkit(folder, toolkit))
      return format("%s is %s, which holds no CUDA toolkit", variables[i], folder);
    if (folder) return NULL;
  }
  if (read_toolkit_of(find_program("nvcc"), toolkit) ||
      read_toolkit_of(installed_file("bin/nvcc"), toolkit) || read_toolkit("/usr/local/cuda", toolkit) ||
      read_toolkit("/opt/cuda", toolkit))
    return NULL;
  return "no CUDA toolkit was found. Install CUDA 12 or 13, and put its nvcc on the PATH or set CUDA_HOME";
}

const char *find_toolkit(const char *nvcc, Toolkit *toolkit) {
  const char *problem = locate_toolkit(nvcc, toolkit);
  if (problem || toolkit->major >= OLDEST_CUDA) return problem;
  return format("the toolkit in %s is CUDA %u.%u. Install CUDA 12 or 13", toolkit->root, toolkit->major,
                toolkit->minor);
}

Toolchain find_toolchain(const char *nvcc) {
  Toolchain toolchain = {.plugin = installed_file("lib/gpubounds.so")};
  const char *problem = find_clang(&toolchain.clang);
  if (!problem) problem = find_toolkit(nvcc, &toolchain.toolkit);
  if (!problem && !exists(toolchain.plugin)) problem = format("%s is missing", toolchain.plugin);
  if (problem) errx(EXIT_TROUBLE, "%s", problem);
  return toolchain;
}

Words clang_command(const Toolchain *toolchain) {
  Words command = NULL;
  ADD_WORDS(command, toolchain->clang, "--driver-mode=g++", format("-fplugin=%s", toolchain->plugin),
            format("--cuda-path=%s", toolchain->toolkit.root), "-Wno-unknown-cuda-version");
  // The plugin adds these to a checked compile, but takes no part in -E and -M.
  ADD_WORDS(command, "-isystem", installed_file("lib/gpubounds"), "-include", "nvcc_compatibility.h",
            "-Xclang", "-internal-isystem", "-Xclang", format("%s/include/cccl", toolchain->toolkit.root));
  ADD_WORDS(command, "-I", installed_file("lib/gpubounds/first"));
  // Clang knows no CUDA 13, and would write PTX too old for its new architectures.
  if (toolchain->toolkit.major >= 13) ADD_WORDS(command, "--cuda-feature=+ptx90");
  return command;
}

const char *openmp_library(const Toolchain *toolchain) {
  const char *library = format("%s/../lib/libomp.so", folder_of(realpath(toolchain->clang, NULL)));
  return exists(library) ? library : NULL;
}

#define DRIVER_CALL(name, ...) ((__typeof__(name) *)dlsym(library, #name))(__VA_ARGS__)

Gpus find_gpus(void) {
  Gpus gpus = {0};
  int count = 0;
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library || DRIVER_CALL(cuDriverGetVersion, &gpus.driver_version) || DRIVER_CALL(cuInit, 0) ||
      DRIVER_CALL(cuDeviceGetCount, &count))
    return gpus;
  for (CUdevice device = 0; device < count; ++device) {
    int major = 0, minor = 0;
    char name[256] = "";
    DRIVER_CALL(cuDeviceGetName, name, sizeof name, device);
    DRIVER_CALL(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    DRIVER_CALL(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    arrput(gpus.names, format("%s", name));
    arrput(gpus.architectures, format("sm_%d%d", major, minor));
  }
  return gpus;
}
