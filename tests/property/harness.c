// Runs each generated kernel's oracle, checked entry and twin on many launches, and compares them.
#include "block.h"
#include "common/abi.h"
#include "common/array.h"
#include "common/fault.h"
#include "host/blocks/provenance.h"
#include "host/blocks/table_image.h"
#include "host/kernels/proof.h"
#include "machine.h"
#include "oracle.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { LAUNCHES = 120, PADDING = 256, COMPARED_BYTES = 4096, DYNAMIC_LIMIT = 2048, EXTRA_LIMIT = 64 };
// No round number, or large indices would lead from inside one block into another, which only the host can
// judge.
static const int64_t SLOT_BYTES = INT64_C(20873) << 20;

typedef struct {
  uint64_t words[EXTRA_LIMIT];
} Spilled; // The twin's extra parameters all lie on the stack, as this does.
typedef void KernelFunction(PARAMETERS, Spilled extra);

typedef struct {
  int n, m, k;
  unsigned u;
  long w;
} Scalars;

typedef struct {
  char name[64];
  Proof proof;
} Twin;

extern Channel *__gpubounds_channel;
_Alignas(16) int dynamic[DYNAMIC_LIMIT];
static Channel channel;
static FaultLog fault_log;
static TableImage table;
static char *arena;
static Scalars scalars;
static long result[2 + THREADS];
static struct {
  KernelFunction *kernel;
  const Spilled *extra;
  unsigned dated, turn_of_record[LOG_RECORDS];
} running;
static struct {
  long compared, faulty, twins, large, met;
} totals;

static long any_below(long limit) { return random() % limit; }

static long any_scalar(void) {
  static const long extremes[] = {
      0,     -1,         -5,       INT32_MAX, INT32_MIN, INT32_MAX - 3, 1L << 30, (1L << 30) + 3,
      65536, UINT32_MAX, 1L << 32, INT64_MAX};
  return any_below(8) ? any_below(24) : extremes[any_below(sizeof extremes / sizeof *extremes)];
}

static void on_change(AddressRange addresses) { table_image_invalidate(&table, addresses); }
static Object find(uint64_t address, void *unused) { return (void)unused, known_object_at(address); }

static void place(int object, int64_t lead, int64_t size) {
  Buffer *buffer = &oracle.buffers[object];
  char *base = object == OBJECT_DYNAMIC ? (char *)dynamic : arena + object * SLOT_BYTES + PADDING;
  *buffer = (Buffer){.base = base, .root = base + lead, .size = size};
  if (object == OBJECT_DYNAMIC)
    machine.launch.dynamic_shared = size;
  else
    blocks_add((Block){.object = block_object((uint64_t)base, size, PADDING)});
  note_derivation((uint64_t)base, (uint64_t)buffer->root, false);
}

// Just large enough for what the last run asked, or a little too small: that is where a proof can be wrong.
static void fit(int object) {
  const Buffer asked = oracle.buffers[object];
  int64_t limit = object == OBJECT_DYNAMIC ? (int64_t)sizeof dynamic
                  : any_below(4)           ? 1 << 20
                                           : SLOT_BYTES / 2 - 4 * PADDING;
  int64_t lead = object == OBJECT_DYNAMIC || asked.lowest < -limit ? 0 : (-asked.lowest + 3) / 4 * 4;
  int64_t after = asked.highest > limit ? 64 : asked.highest;
  if (!any_below(8)) lead = MAX(lead - 4, 0);
  int64_t shortfall = any_below(5) ? 0 : 1 + any_below(8);
  if (shortfall)
    after = MAX(after - shortfall, 0);
  else if (!any_below(3))
    after = MIN(2 * after + 64, limit);
  totals.large += lead + after > INT64_C(1) << 32;
  place(object, lead, MAX(lead + after, object != OBJECT_DYNAMIC));
}

// What lies in the padding shows if a faulty access was performed.
static void fill_memory(unsigned seed) {
  for (int object = 0; object < BUFFERS; ++object) {
    int *words = (int *)oracle.buffers[object].base - (object == OBJECT_DYNAMIC ? 0 : PADDING / sizeof(int));
    for (size_t i = 0; i < (object == OBJECT_DYNAMIC ? DYNAMIC_LIMIT : COMPARED_BYTES / sizeof(int)); ++i)
      words[i] = (int)((seed + i) * 2654435761U >> 27) - 3;
  }
  int **rows = (int **)oracle.buffers[OBJECT_ROWS].root;
  rows[0] = (int *)oracle.buffers[OBJECT_ROW].root;
  rows[1] = NULL;
  rows[2] = (int *)&rows[3]; // A list.
  rows[3] = (int *)&rows[1];
  memset(result, 0, sizeof result);
}

static size_t hash_memory(bool with_reads) {
  size_t hash = (with_reads ? result[1] : 0) + turns;
  for (int object = 0; object < OBJECT_DYNAMIC; ++object)
    hash = stbds_hash_bytes(oracle.buffers[object].base - PADDING, COMPARED_BYTES, hash);
  return hash;
}

static Options options(void) { return (Options){.p = (int *)oracle.buffers[OBJECT_P].root, .k = scalars.k}; }

static void run_thread(void) {
  const Buffer *buffers = oracle.buffers;
  running.kernel((int *)buffers[OBJECT_A].root, (short *)buffers[OBJECT_B].root,
                 (int *)buffers[OBJECT_PICKS].root, (int **)buffers[OBJECT_ROWS].root, scalars.n, scalars.m,
                 scalars.u, scalars.w, options(), result, *running.extra);
}

static void date_records(void) {
  for (; running.dated < channel.records_used; ++running.dated) running.turn_of_record[running.dated] = turns;
}

static void run_grid(KernelFunction *kernel, const Spilled *extra) {
  running.kernel = kernel;
  running.extra = extra;
  running.dated = turns = 0;
  ++machine.grid_number;
  for (machine.block.x = 0; machine.block.x < machine.launch.grid.x; ++machine.block.x)
    run_block(run_thread, date_records);
}

// Returns false if the launch runs too long or is undefined.
static bool run_oracle(KernelFunction *kernel, unsigned seed) {
  memset(oracle.faults, 0, sizeof oracle.faults);
  oracle.has_fault = oracle.has_overflowed = false;
  oracle.steps = 0;
  fill_memory(seed);
  if (setjmp(oracle.too_long)) return false;
  run_grid(kernel, &(Spilled){0});
  return !oracle.has_overflowed;
}

static bool prove(Proof *proof) {
  Buffer *buffers = oracle.buffers;
  Options given = options();
  long *result_pointer = result;
  void *arguments[] = {&buffers[OBJECT_A].root,
                       &buffers[OBJECT_B].root,
                       &buffers[OBJECT_PICKS].root,
                       &buffers[OBJECT_ROWS].root,
                       &scalars.n,
                       &scalars.m,
                       &scalars.u,
                       &scalars.w,
                       &given,
                       (void *)&result_pointer};
  const Shape *shape = &machine.launch;
  proof_take_launch(
      proof, &(LaunchValues){{shape->grid.x, 1, 1}, {shape->block.x, 1, 1}, shape->dynamic_shared, arguments},
      NULL);
  return proof_holds(proof, find, NULL);
}

static void fail(const char *kernel, const char *what, unsigned line) {
  printf("%s: %s (line %u) with grid=%u block=%u n=%d m=%d u=%u w=%ld k=%d\n", kernel, what, line,
         machine.launch.grid.x, machine.launch.block.x, scalars.n, scalars.m, scalars.u, scalars.w,
         scalars.k);
  exit(EXIT_FAILURE);
}

// The outermost frame is the kernel's own line. A thread of the twin keeps one fault for each access, so
// a line with two kinds may show only one.
static void compare_faults(const char *name) {
  static unsigned char found[LINE_LIMIT];
  memset(found, 0, sizeof found);
  for (uint32_t i = 0; i < channel.records_used; ++i) {
    const SourceFrame *frame = outermost_frame(follow(&fault_log.records[i].question.site->frame));
    // Else a barrier that never opens would lose it.
    if (!found[frame->line] && oracle.faults[frame->line] &&
        running.turn_of_record[i] != oracle.first_turns[frame->line])
      fail(name, "a fault was not recorded before its thread's next barrier", frame->line);
    found[frame->line] |= 1 << fault_log.records[i].outcome;
    if (found[frame->line] & ~oracle.faults[frame->line]) fail(name, "a fault was invented", frame->line);
  }
  for (unsigned line = 0; oracle.has_fault && line < LINE_LIMIT; ++line)
    if (oracle.faults[line] && !found[line]) fail(name, "a fault was missed", line);
}

static void run_instrumented(const char *name, const Spilled *extra, unsigned seed, size_t expected,
                             bool with_reads) {
  for (uint32_t i = 0; i < channel.records_used; ++i) fault_log.records[i].question.site->kinds_seen = 0;
  channel.records_used = channel.faults_seen = 0;
  fill_memory(seed);
  run_grid((KernelFunction *)dlsym(RTLD_DEFAULT, name), extra);
  compare_faults(name);
  if (hash_memory(with_reads) != expected) fail(name, "the results differ", 0);
}

static void choose_launch(void) {
  long m = any_scalar();
  scalars =
      (Scalars){(int)any_scalar(), (int)m > 0 ? (int)m : 1, (int)any_scalar(), any_scalar(), any_scalar()};
  machine.launch = (Shape){.grid = {1 + any_below(3), 1, 1}, .block = {1 + any_below(THREADS), 1, 1}};
  for (int object = 0; object < BUFFERS; ++object)
    place(object, 0, object == OBJECT_PICKS ? 32 - 4 * !any_below(8) : 32);
}

static void try_launch(const char *entry, KernelFunction *reference, Twin *twins) {
  static const int fitted[] = {OBJECT_A, OBJECT_B, OBJECT_P, OBJECT_ROW, OBJECT_DYNAMIC};
  unsigned seed = random();
  choose_launch();
  if (!run_oracle(reference, seed)) return;
  for (size_t i = 0; i < sizeof fitted / sizeof *fitted; ++i) fit(fitted[i]);
  if (!run_oracle(reference, seed)) return;
  // Memory past what fill_memory resets keeps the writes of earlier runs.
  bool with_reads = true;
  for (int object = 0; object < BUFFERS; ++object)
    with_reads &= oracle.buffers[object].size <= COMPARED_BYTES - PADDING;
  size_t expected = hash_memory(with_reads);

  TableUpdate update = table_image_update(&table);
  arrfree(update.links);
  channel.header.table = (const Table *)table.bytes;
  Spilled extra = {0};
  run_instrumented(entry, &extra, seed, expected, with_reads);
  ++totals.compared;
  totals.met += turns > machine.launch.grid.x * machine.launch.block.x;
  totals.faulty += oracle.has_fault;
  FOR_EACH(twin, twins) {
    if (!prove(&twin->proof)) continue;
    proof_set_table(&twin->proof, channel.header.table);
    memcpy(extra.words, twin->proof.extra, twin->proof.extra_count * sizeof *extra.words);
    run_instrumented(twin->name, &extra, seed, expected, with_reads);
    ++totals.twins;
  }
}

static const char *name_with(char name[64], const char *prefix, int number, const char *suffix) {
  (void)snprintf(name, 64, "%skernel%d%s", prefix, number, suffix);
  return name;
}

static void add_twin(Twin **twins, int number, const char *plan_suffix, const char *twin_suffix) {
  Twin twin;
  const Plan *plan = dlsym(RTLD_DEFAULT, name_with(twin.name, "", number, plan_suffix));
  if (!dlsym(RTLD_DEFAULT, name_with(twin.name, "", number, twin_suffix))) return;
  twin.proof = proof_create(plan);
  arrput(*twins, twin);
}

int main(void) {
  arena = mmap(NULL, BUFFERS * SLOT_BYTES, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (arena == MAP_FAILED) return EXIT_FAILURE;
  __gpubounds_channel = &channel;
  channel.header.log = &fault_log;
  blocks_observe((BlockObserver){.on_change = on_change});
  blocks_add((Block){.object = block_object((uint64_t)result, sizeof result, 0)});
  char entry[64];
  char other[64];
  for (int number = 0; dlsym(RTLD_DEFAULT, name_with(entry, "", number, "")); ++number) {
    KernelFunction *reference =
        (KernelFunction *)dlsym(RTLD_DEFAULT, name_with(other, "oracle_", number, ""));
    Twin *twins = NULL;
    add_twin(&twins, number, PLAN_SUFFIX, TWIN_SUFFIX);
    add_twin(&twins, number, CAUTIOUS_SUFFIX PLAN_SUFFIX, CAUTIOUS_SUFFIX TWIN_SUFFIX);
    srandom(number);
    for (int launch = 0; launch < LAUNCHES; ++launch) try_launch(entry, reference, twins);
    FOR_EACH(twin, twins) proof_destroy(&twin->proof);
    arrfree(twins);
    madvise(arena, BUFFERS * SLOT_BYTES, MADV_DONTNEED);
  }
  printf("%ld launches agree with the oracle: %ld faulty, %ld also as twins, %ld with barriers, %ld blocks "
         "past 4 GiB\n",
         totals.compared, totals.faulty, totals.twins, totals.met, totals.large);
  return totals.faulty && totals.twins && totals.met && totals.large ? EXIT_SUCCESS : EXIT_FAILURE;
}
