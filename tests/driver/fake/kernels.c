// Modules and launches. Beside each PTX file lies FILE.so, the same code for the CPU, which is what runs.
#include "fake.h"
#include "machine.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <ucontext.h>
#include <unistd.h>

enum { REGISTER_PARAMETERS = 6, STACK_BYTES = 256 << 10, BLOCK_LIMIT = 1024 };

struct CUmod_st {
  CUcontext context;
  const char *ptx;
  void *library;
  Machine *machine;
};

// Kernels take only integers and pointers, so one type can call them all.
typedef struct {
  uint64_t words[PARAMETER_LIMIT - REGISTER_PARAMETERS];
} Spilled;
typedef void Code(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, Spilled);

struct CUfunc_st {
  CUmodule module;
  const char *name;
  Code *code;
  size_t *parameter_sizes;
  int attributes[CU_FUNC_ATTRIBUTE_MAX];
};

// A kernel that has started. Its threads run one after another, on a stack that outlasts a sleep.
typedef struct Grid {
  const CUDA_KERNEL_NODE_PARAMS *launch;
  Machine machine;
  ucontext_t state;
  bool has_ended;
  char stack[STACK_BYTES];
} Grid;

static CUfunction *all_functions;
static Grid *running;
static ucontext_t driver_state;

static char *read_file(const char *path, size_t *size) {
  struct stat status = {0};
  int file = open(path, O_RDONLY);
  require(file >= 0 && !fstat(file, &status), CUDA_ERROR_FILE_NOT_FOUND);
  char *contents = keep(status.st_size + 1);
  *size = read(file, contents, status.st_size);
  close(file);
  return contents;
}

// Each load gets a file of its own, and so variables of its own.
API(cuModuleLoad) {
  char path[PATH_MAX];
  size_t size = 0;
  CUmodule module = keep(sizeof *module);
  module->context = current_context()->owner;
  module->ptx = read_file(p->fname, &size);
  (void)snprintf(path, sizeof path, "%s.so", p->fname);
  const char *code = read_file(path, &size);
  int copy = memfd_create("module", MFD_CLOEXEC);
  (void)snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
  require(copy >= 0 && write(copy, code, size) > 0 && (module->library = dlopen(path, RTLD_NOW)),
          CUDA_ERROR_INVALID_IMAGE);
  module->machine = dlsym(module->library, "machine");
  *p->module = module;
}
API(cuModuleUnload) { wait_for_context(p->hmod->context); }

API(cuModuleGetGlobal_v2) {
  const ElfW(Sym) *symbol = NULL;
  void *address = dlsym(p->hmod->library, p->name);
  require(address && dladdr1(address, &(Dl_info){0}, (void **)&symbol, RTLD_DL_SYMENT), CUDA_ERROR_NOT_FOUND);
  add_variable((CUdeviceptr)address, symbol->st_size, p->hmod->context);
  if (p->dptr) *p->dptr = (CUdeviceptr)address;
  if (p->bytes) *p->bytes = symbol->st_size;
}

static CUfunction read_function(CUmodule module, const char *name) {
  char heading[PATH_MAX];
  (void)snprintf(heading, sizeof heading, ".entry %s(", name);
  const char *entry = strstr(module->ptx, heading);
  require(entry, CUDA_ERROR_NOT_FOUND);
  CUfunction function = keep(sizeof *function);
  *function = (struct CUfunc_st){.module = module,
                                 .name = memcpy(keep(strlen(name) + 1), name, strlen(name) + 1),
                                 .code = (Code *)dlsym(module->library, name),
                                 .attributes = {[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = BLOCK_LIMIT,
                                                [CU_FUNC_ATTRIBUTE_NUM_REGS] = 32}};
  for (const char *at = entry; (at = strstr(at + 1, ".param .")) && at < strchr(entry, ')');) {
    size_t bits = strtoul(at + strlen(".param .u"), NULL, 10);
    if (!bits || at[strlen(".param .")] == 'f' || arrlen(function->parameter_sizes) == PARAMETER_LIMIT)
      fail_test("asks for a kernel whose parameters are not a few integers and pointers");
    arrput(function->parameter_sizes, bits / 8);
  }
  const char *depot = strstr(entry, "__local_depot");
  if (depot && depot < strstr(entry, "\n}"))
    function->attributes[CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = (int)strtol(strchr(depot, '[') + 1, NULL, 10);
  arrput(all_functions, function);
  return function;
}

API(cuModuleGetFunction) {
  CUfunction found = NULL;
  FOR_EACH(function, all_functions)
    if ((*function)->module == p->hmod && !strcmp((*function)->name, p->name)) found = *function;
  *p->hfunc = found ? found : read_function(p->hmod, p->name);
}
API(cuKernelGetFunction) { require(false, CUDA_ERROR_INVALID_HANDLE); } // There are no libraries.
API(cuFuncGetModule) { *p->hmod = p->hfunc->module; }
API(cuFuncGetName) { *p->name = p->hfunc->name; }
API(cuFuncGetAttribute) { *p->pi = p->hfunc->attributes[p->attrib]; }
API(cuFuncSetAttribute) { p->hfunc->attributes[p->attrib] = p->value; }
API(cuFuncGetParamInfo) {
  const size_t *sizes = p->func->parameter_sizes;
  size_t offset = 0;
  require(p->paramIndex < arrlenu(sizes), CUDA_ERROR_INVALID_VALUE);
  for (size_t i = 1; i <= p->paramIndex; ++i) offset = (offset + sizes[i - 1] + sizes[i] - 1) & -sizes[i];
  *p->paramOffset = offset;
  if (p->paramSize) *p->paramSize = sizes[p->paramIndex];
}

API(cuOccupancyMaxActiveBlocksPerMultiprocessor) { *p->numBlocks = 2 * BLOCK_LIMIT / p->blockSize; }
API(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags) { *p->numBlocks = 2 * BLOCK_LIMIT / p->blockSize; }
API(cuOccupancyMaxActiveClusters) { *p->numClusters = 16; }
API(cuOccupancyAvailableDynamicSMemPerBlock) { *p->dynamicSmemSize = 48 << 10; }
API(cuOccupancyMaxPotentialBlockSizeWithFlags) {
  *p->minGridSize = 32;
  *p->blockSize = p->blockSizeLimit ? p->blockSizeLimit : BLOCK_LIMIT;
}

Operation kernel_operation(CUDA_KERNEL_NODE_PARAMS launch) {
  require(launch.func, CUDA_ERROR_INVALID_HANDLE);
  size_t count = arrlenu(launch.func->parameter_sizes);
  unsigned threads = launch.blockDimX * launch.blockDimY * launch.blockDimZ;
  require(threads && threads <= BLOCK_LIMIT && launch.gridDimX && launch.gridDimY && launch.gridDimZ &&
              (launch.kernelParams || !count),
          CUDA_ERROR_INVALID_VALUE);
  void **arguments = keep((count + 1) * sizeof *arguments);
  uint64_t *words = keep((count + 1) * sizeof *words);
  for (size_t i = 0; i < count; ++i)
    arguments[i] = memcpy(&words[i], launch.kernelParams[i], launch.func->parameter_sizes[i]);
  launch.kernelParams = arguments;
  return (Operation){.kind = DO_KERNEL, .kernel = launch};
}

void fit_stack(CUcontext context, CUfunction function) {
  size_t needed = function->attributes[CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES];
  if (needed <= context->limits[CU_LIMIT_STACK_SIZE]) return;
  wait_for_context(context);
  context->limits[CU_LIMIT_STACK_SIZE] = needed;
}

static void launch(CUstream handle, CUDA_KERNEL_NODE_PARAMS parameters) {
  CUstream stream = stream_of(handle);
  Operation operation = kernel_operation(parameters);
  require(parameters.func->module->context == stream->context->owner, CUDA_ERROR_INVALID_HANDLE);
  submit(stream, operation);
}

#define LAUNCH(shape, call)                                                                                  \
  launch((shape)->hStream,                                                                                   \
         (CUDA_KERNEL_NODE_PARAMS){(call)->f, (shape)->gridDimX, (shape)->gridDimY, (shape)->gridDimZ,       \
                                   (shape)->blockDimX, (shape)->blockDimY, (shape)->blockDimZ,               \
                                   (shape)->sharedMemBytes, (call)->kernelParams, NULL, NULL, NULL})
API(cuLaunchKernel) { LAUNCH(p, p); }
API(cuLaunchKernelEx) { LAUNCH(p->config, p); }

// Returns false once it has come round to zero.
static bool step(Triple *index, Triple size) {
  return (index->x = (index->x + 1) % size.x) || (index->y = (index->y + 1) % size.y) ||
         (index->z = (index->z + 1) % size.z);
}

static void sleep_thread(void) { swapcontext(&running->state, &driver_state); }

static void run_thread(Code *code, const uint64_t *words) {
  code(words[0], words[1], words[2], words[3], words[4], words[5],
       *(const Spilled *)&words[REGISTER_PARAMETERS]);
}

static void run_grid(void) {
  CUfunction function = running->launch->func;
  Machine *state = function->module->machine;
  uint64_t words[PARAMETER_LIMIT] = {0};
  for (size_t i = 0; i < arrlenu(function->parameter_sizes); ++i)
    words[i] = *(uint64_t *)running->launch->kernelParams[i];
  do run_thread(function->code, words);
  while (step(&state->thread, state->launch.block) || step(&state->block, state->launch.grid));
  running->has_ended = true;
}

static Grid *start_grid(const CUDA_KERNEL_NODE_PARAMS *launch) {
  Grid *grid = malloc(sizeof *grid);
  if (!grid || getcontext(&grid->state)) abort();
  grid->launch = launch;
  grid->has_ended = false;
  grid->machine = (Machine){.launch = {{launch->gridDimX, launch->gridDimY, launch->gridDimZ},
                                       {launch->blockDimX, launch->blockDimY, launch->blockDimZ},
                                       launch->sharedMemBytes},
                            .grid_number = new_id(),

                            .sleep = sleep_thread};
  grid->state.uc_stack = (stack_t){.ss_sp = grid->stack, .ss_size = STACK_BYTES};
  grid->state.uc_link = &driver_state;
  makecontext(&grid->state, run_grid, 0);
  return grid;
}

bool run_kernel(Operation *operation) {
  Machine *shared = operation->kernel.func->module->machine;
  if (!operation->grid) operation->grid = start_grid(&operation->kernel);
  running = operation->grid;
  *shared = running->machine;
  pthread_sigmask(SIG_SETMASK, NULL, &running->state.uc_sigmask); // It may have slept in another thread.
  swapcontext(&driver_state, &running->state);
  running->machine = *shared;
  if (!running->has_ended) return false;
  free(running);
  return true;
}
