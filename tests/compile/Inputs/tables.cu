// None of the large tables would fit the GPU's constant memory.
enum { LARGE = 20000 };

extern const int for_host[LARGE] = {1};

namespace inner {
__device__ const int for_device[LARGE] = {2};
} // namespace inner

struct Member {
  static constexpr int table[LARGE] = {3};
};

template <int First> struct Instance {
  static constexpr int table[LARGE] = {First};
};

template <int First> __device__ const int variable_instance[LARGE] = {First};

__constant__ const int as_asked[2000] = {4};

__global__ void look_up(int *out, int i) {
  *out =
      inner::for_device[i] + Member::table[i] + Instance<5>::table[i] + variable_instance<6>[i] + as_asked[i];
}
