// One thread's share of a random program. Its blocks are its own, and events put all its work in one order,
// whatever the streams, so its results do not depend on the other threads.
#pragma once

#include "gpu.h"

#include <random>
#include <vector>

// What a step may do. Each allows those before it.
enum Licence { CAPTURE_SAFE, NON_WAITING, WAITING, ANYTHING };

struct World {
  std::vector<Context> contexts;
  bool has_peer_access = false;
  std::string left_out; // Features, to narrow a failure down.

  bool has(const char *feature) const { return left_out.find(feature) == std::string::npos; }
};

class Worker {
public:
  Worker(const World &world, unsigned seed);
  void take_steps(Licence licence);
  // Waits for its work, and notes the checksums of what it has read back.
  void settle();
  void close();

  // Each of these episodes has two halves, between which the others take steps.
  void begin_capture(CUstreamCaptureMode mode);
  void end_capture();
  void start_resident(bool has_follower);
  void release_resident();

  void use_most_memory();
  void open_pool_to(const CUmemAccessDesc &access) { CALL(cuMemPoolSetAccess(pool, &access, 1)); }

private:
  enum Kind { DEVICE, PITCHED, DEFAULT_POOL, OWN_POOL, MANAGED, REGISTERED, PINNED, KINDS };

  // Only `count` words from `first` on are used, so that a large block costs no time.
  struct Block {
    Kind kind;
    const Context *context;
    CUdeviceptr start;
    size_t size;
    int first, count;
    bool is_shared; // Work that its context's frees do not wait for has used it.
    bool is_in_graph;

    CUdeviceptr data() const { return start + first * sizeof(unsigned); }
    bool is_pooled() const { return kind == DEFAULT_POOL || kind == OWN_POOL; }
  };

  struct Lane {
    const Context *context;
    CUstream stream;
    CUevent event;
    CUdeviceptr cell; // For a stored pointer.
  };

  size_t below(size_t limit) { return random() % limit; }
  unsigned any_word() { return random(); }
  bool can_use(const Block &block) const;
  bool can_copy(const Block &block) const;
  Block *any_block();
  void move_to(Lane &next);
  void make_any_context_current();
  void synchronize();

  template <class... Arguments> void launch(Kernel kernel, int threads, Arguments... arguments);
  Block allocate(Kind kind, size_t size);
  void release(const Block &block, Licence licence);
  void drop_graph();
  void compute(const Block &block);
  void read_back(const Block &block);
  void query(const Block &block);

  void step_allocate(Licence licence);
  void step_free(Licence licence);
  void step_copy();
  void step_slice();
  void step_replay();
  void step_ask(Licence licence);
  void step(Licence licence);

  const World &world;
  std::mt19937 random;
  std::vector<Lane> lanes;
  Lane *lane = nullptr; // Where its last work went. Its context is current between steps.
  std::vector<Block> blocks;
  CUmemoryPool pool = nullptr;
  CUdeviceptr segment = 0; // For slices.
  unsigned *results = nullptr;
  std::vector<int> result_counts;
  size_t results_used = 0;
  CUgraphExec graph = nullptr;
  Lane *graph_lane = nullptr;
  bool is_capturing = false;
  volatile Mailbox *mailbox = nullptr;
  CUstream resident_stream = nullptr;
  Lane *resident_lane = nullptr;
};
