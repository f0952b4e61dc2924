// generator PTX SEED LEFT_OUT: makes random but correct driver calls, and prints what they gave.
#include "worker.h"

#include <deque>

enum { WORKERS = 4, EPISODES = 12, SKIPPED = 77 };

static World world;
static std::deque<Worker> workers;

// All but `absent` take steps at once. Their transcripts follow each other.
static void run_workers(Licence licence, const Worker *absent = nullptr) {
  std::string transcripts[WORKERS];
  std::vector<std::thread> threads;
  for (int i = 0; i < WORKERS; ++i)
    if (&workers[i] != absent)
      threads.emplace_back([&, i] {
        note("worker", i);
        workers[i].take_steps(licence);
        transcripts[i] = transcript;
      });
  for (std::thread &thread : threads) thread.join();
  for (const std::string &each : transcripts) transcript += each;
}

static void enable_peer_access() {
  int is_possible = 0;
  if (world.contexts.back().device == 0 || world.has_peer_access) return;
  CALL(cuDeviceCanAccessPeer(&is_possible, 0, 1));
  if (!is_possible) return;
  for (const Context &context : world.contexts) {
    if (context.green) continue;
    context.make_current();
    for (const Context &peer : world.contexts)
      if (!peer.green && peer.device != context.device) CALL(cuCtxEnablePeerAccess(peer.handle, 0));
  }
  for (CUdevice device : {0, 1}) {
    CUmemoryPool pool = nullptr;
    CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, 1 - device}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CALL(cuDeviceGetDefaultMemPool(&pool, device));
    CALL(cuMemPoolSetAccess(pool, &access, 1));
    for (int i = 0; device == 0 && i < WORKERS; ++i) workers[i].open_pool_to(access);
  }
  world.has_peer_access = true;
}

static void run_episode(std::mt19937 &random) {
  Worker &leader = workers[random() % WORKERS];
  auto mode = CUstreamCaptureMode(random() % 3);
  switch (random() % 8) {
  case 0:
  case 1:
    if (!world.has("captures")) return;
    note("episode: capture in mode", mode);
    leader.begin_capture(mode);
    run_workers(mode == CU_STREAM_CAPTURE_MODE_GLOBAL ? CAPTURE_SAFE : WAITING, &leader);
    return leader.end_capture();
  case 2:
    if (!world.has("residents")) return;
    note("episode: resident kernel", 0);
    leader.start_resident(random() % 2);
    run_workers(NON_WAITING, &leader);
    leader.take_steps(NON_WAITING);
    return leader.release_resident();
  case 3: note("episode: most of the memory", 0); return leader.use_most_memory();
  case 4:
    note("episode: settings", 0);
    world.contexts[0].make_current();
    CALL(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 1024 + 256 * (random() % 2)));
    enable_peer_access();
    [[fallthrough]];
  default: note("episode: free play", 0); return run_workers(ANYTHING);
  }
}

static void close_contexts() {
  for (auto context = world.contexts.rbegin(); context != world.contexts.rend(); ++context)
    if (context->green)
      CALL(cuGreenCtxDestroy(context->green));
    else if (context->device == 0 && context->handle != world.contexts[0].handle)
      CALL(cuCtxDestroy(context->handle));
    else
      CALL(cuDevicePrimaryCtxRelease(context->device));
}

static void print_transcript() {
  (void)fputs(transcript.c_str(), stdout);
  (void)fflush(stdout);
  transcript.clear();
}

int main(int count, char **arguments) {
  int devices = 0;
  if (count != 4) return EXIT_FAILURE;
  world.left_out = arguments[3];
  if (cuInit(0) || cuDeviceGetCount(&devices) || !devices) return SKIPPED;
  std::mt19937 random(strtoul(arguments[2], nullptr, 10));
  world.contexts.push_back(open_context(0, true, arguments[1]));
  if (random() % 2 && world.has("green")) world.contexts.push_back(green_context_of(world.contexts[0]));
  if (random() % 4 && world.has("contexts")) world.contexts.push_back(open_context(0, false, arguments[1]));
  if (devices > 1 && world.has("contexts")) world.contexts.push_back(open_context(1, true, arguments[1]));
  for (int i = 0; i < WORKERS; ++i) workers.emplace_back(world, random());
  for (int episode = 0; episode < EPISODES; ++episode) {
    run_episode(random);
    for (Worker &worker : workers) worker.settle();
    print_transcript();
  }
  for (Worker &worker : workers) worker.close();
  if (world.has("teardown")) close_contexts();
  print_transcript();
}
