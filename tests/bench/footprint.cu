// Prints the device memory in use after a checked launch with some blocks alive. Its whole run is start-up.
#include "buffer.h"

__global__ void follow(int *const *holder) { **holder = 1; }

int main() {
  Buffer<int> target(1);
  Buffer<int *> holder({target.data});
  follow<<<1, 1>>>(holder);
  size_t available = 0;
  size_t total = 0;
  OK(cudaMemGetInfo(&available, &total));
  std::printf("%zu\n", total - available);
}
