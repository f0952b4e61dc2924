// The SIMD intrinsics, such as __vadd4, as arithmetic on whole words (Warren, Hacker's Delight, chapter 2).
// Clang gives them PTX's video instructions, which GPUs since Maxwell emulate lane by lane. Part of
// nvcc_compatibility.h.

namespace __gpubounds {
// A test leaves its answers in the top bits of the lanes.
template <int _Bits> struct __lanes {
  static constexpr unsigned __ones = ~0U / ((1U << _Bits) - 1), __tops = __ones << (_Bits - 1),
                            __rest = ~__tops;

#define __GPUBOUNDS_LANES(name, ...) static __device__ __forceinline__ unsigned name(__VA_ARGS__)
#define __GPUBOUNDS_PAIR(name) __GPUBOUNDS_LANES(name, unsigned __a, unsigned __b)
  __GPUBOUNDS_LANES(__mask, unsigned __test) { return __nvvm_prmt(__test, 0, _Bits == 8 ? 0xba98 : 0xbb99); }
  __GPUBOUNDS_LANES(__flag, unsigned __test) { return (__test & __tops) >> (_Bits - 1); }
  __GPUBOUNDS_LANES(__pick, unsigned __test, unsigned __a, unsigned __b) {
    return (__mask(__test) & __a) | (~__mask(__test) & __b);
  }

  __GPUBOUNDS_PAIR(__low_sum) { return (__a & __rest) + (__b & __rest); }
  __GPUBOUNDS_PAIR(__carries) { return (__a & __b) | ((__a | __b) & __low_sum(__a, __b)); }
  __GPUBOUNDS_PAIR(__ne) { return __low_sum(__a ^ __b, __rest) | (__a ^ __b); }
  __GPUBOUNDS_PAIR(__eq) { return ~__ne(__a, __b); }
  __GPUBOUNDS_PAIR(__gtu) { return __carries(__a, ~__b); }
  __GPUBOUNDS_PAIR(__gts) { return (~__a & __b) | ((~__a | __b) & __low_sum(__a, ~__b)); }
  __GPUBOUNDS_PAIR(__ltu) { return __gtu(__b, __a); }
  __GPUBOUNDS_PAIR(__lts) { return __gts(__b, __a); }
  __GPUBOUNDS_PAIR(__leu) { return ~__gtu(__a, __b); }
  __GPUBOUNDS_PAIR(__les) { return ~__gts(__a, __b); }
  __GPUBOUNDS_PAIR(__geu) { return ~__gtu(__b, __a); }
  __GPUBOUNDS_PAIR(__ges) { return ~__gts(__b, __a); }

  __GPUBOUNDS_PAIR(__add) { return __low_sum(__a, __b) ^ ((__a ^ __b) & __tops); }
  __GPUBOUNDS_PAIR(__sub) { return ((__a | __tops) - (__b & __rest)) ^ ((__a ^ ~__b) & __tops); }
  __GPUBOUNDS_PAIR(__addus) { return __add(__a, __b) | __mask(__carries(__a, __b)); }
  __GPUBOUNDS_PAIR(__subus) { return __sub(__a, __b) & __mask(__gtu(__a, __b)); }
  __GPUBOUNDS_PAIR(__addss) {
    return __pick(~(__a ^ __b) & (__a ^ __add(__a, __b)), __mask(__a) ^ __rest, __add(__a, __b));
  }
  __GPUBOUNDS_PAIR(__subss) {
    return __pick((__a ^ __b) & (__a ^ __sub(__a, __b)), __mask(__a) ^ __rest, __sub(__a, __b));
  }
  __GPUBOUNDS_PAIR(__maxu) { return __pick(__gtu(__a, __b), __a, __b); }
  __GPUBOUNDS_PAIR(__maxs) { return __pick(__gts(__a, __b), __a, __b); }
  __GPUBOUNDS_PAIR(__minu) { return __pick(__gtu(__a, __b), __b, __a); }
  __GPUBOUNDS_PAIR(__mins) { return __pick(__gts(__a, __b), __b, __a); }

  __GPUBOUNDS_PAIR(__haddu) { return (__a & __b) + ((__a ^ __b) >> 1 & __rest); }
  __GPUBOUNDS_PAIR(__avgu) { return (__a | __b) - ((__a ^ __b) >> 1 & __rest); }
  // It rounds away from zero.
  __GPUBOUNDS_PAIR(__avgs) {
    const unsigned __floor = __haddu(__a ^ __tops, __b ^ __tops) ^ __tops;
    return __floor + ((__a ^ __b) & __flag(~__floor));
  }

  __GPUBOUNDS_LANES(__abs, unsigned __a) { return (__a ^ __mask(__a)) + __flag(__a); }
  __GPUBOUNDS_LANES(__absss, unsigned __a) { return __abs(__a) - __flag(__abs(__a)); }
  __GPUBOUNDS_LANES(__negss, unsigned __a) { return __subss(0, __a); }
#undef __GPUBOUNDS_PAIR
#undef __GPUBOUNDS_LANES
};

// Hopper has these for halves.
template <class _Half> using __halves = _Half __attribute__((ext_vector_type(2)));
} // namespace __gpubounds

// An overload with `enable_if` is preferred to Clang's.
#define __GPUBOUNDS_SIMD(name, ...)                                                                          \
  static __device__ __forceinline__ unsigned name(__VA_ARGS__) __attribute__((enable_if(true, "")))
#define __GPUBOUNDS_BINARY(name, value)                                                                      \
  __GPUBOUNDS_SIMD(name, unsigned __a, unsigned __b) { return value; }
#define __GPUBOUNDS_OF(name, count) __gpubounds::__lanes<32 / count>::__##name
#define __GPUBOUNDS_UNARY(name, count)                                                                       \
  __GPUBOUNDS_SIMD(__v##name##count, unsigned __a) { return __GPUBOUNDS_OF(name, count)(__a); }
#define __GPUBOUNDS_OPERATION(name, count)                                                                   \
  __GPUBOUNDS_BINARY(__v##name##count, __GPUBOUNDS_OF(name, count)(__a, __b))
#define __GPUBOUNDS_TEST(name, count)                                                                        \
  __GPUBOUNDS_BINARY(__vcmp##name##count,                                                                    \
                     __GPUBOUNDS_OF(mask, count)(__GPUBOUNDS_OF(name, count)(__a, __b)))                     \
  __GPUBOUNDS_BINARY(__vset##name##count, __GPUBOUNDS_OF(flag, count)(__GPUBOUNDS_OF(name, count)(__a, __b)))
#define __GPUBOUNDS_HALVES(name, builtin, half)                                                              \
  __GPUBOUNDS_BINARY(                                                                                        \
      name, __builtin_bit_cast(unsigned, builtin(__builtin_bit_cast(__gpubounds::__halves<half>, __a),       \
                                                 __builtin_bit_cast(__gpubounds::__halves<half>, __b))))

// clang-format off
#define __GPUBOUNDS_WIDTH(count)                                                                             \
  __GPUBOUNDS_UNARY(abs, count) __GPUBOUNDS_UNARY(absss, count) __GPUBOUNDS_UNARY(negss, count)              \
  __GPUBOUNDS_OPERATION(addus, count) __GPUBOUNDS_OPERATION(addss, count)                                    \
  __GPUBOUNDS_OPERATION(subus, count) __GPUBOUNDS_OPERATION(subss, count)                                    \
  __GPUBOUNDS_OPERATION(haddu, count) __GPUBOUNDS_OPERATION(avgu, count) __GPUBOUNDS_OPERATION(avgs, count)  \
  __GPUBOUNDS_TEST(eq, count) __GPUBOUNDS_TEST(gts, count) __GPUBOUNDS_TEST(gtu, count)                      \
  __GPUBOUNDS_TEST(ne, count) __GPUBOUNDS_TEST(ges, count) __GPUBOUNDS_TEST(geu, count)                      \
  __GPUBOUNDS_TEST(lts, count) __GPUBOUNDS_TEST(ltu, count) __GPUBOUNDS_TEST(les, count) __GPUBOUNDS_TEST(leu, count)
__GPUBOUNDS_WIDTH(2)
__GPUBOUNDS_WIDTH(4)
__GPUBOUNDS_OPERATION(maxs, 4) __GPUBOUNDS_OPERATION(maxu, 4) __GPUBOUNDS_OPERATION(mins, 4) __GPUBOUNDS_OPERATION(minu, 4)
    // clang-format on
    __GPUBOUNDS_HALVES(__vmaxs2, __builtin_elementwise_max, short)
        __GPUBOUNDS_HALVES(__vmaxu2, __builtin_elementwise_max, unsigned short)
            __GPUBOUNDS_HALVES(__vmins2, __builtin_elementwise_min, short)
                __GPUBOUNDS_HALVES(__vminu2, __builtin_elementwise_min, unsigned short)
                    __GPUBOUNDS_BINARY(__vabsdiffs2,
                                       __GPUBOUNDS_OF(sub, 2)(__vmaxs2(__a, __b), __vmins2(__a, __b)))
    // GPUs still have the absolute difference of unsigned bytes.
    __GPUBOUNDS_BINARY(__vabsdiffs4, __vabsdiffu4(__a ^ 0x80808080U, __b ^ 0x80808080U))
        __GPUBOUNDS_BINARY(__vsads4, __vsadu4(__a ^ 0x80808080U, __b ^ 0x80808080U))
            __GPUBOUNDS_BINARY(__vsads2, (__vabsdiffs2(__a, __b) & 0xffff) + (__vabsdiffs2(__a, __b) >> 16))

#undef __GPUBOUNDS_WIDTH
#undef __GPUBOUNDS_HALVES
#undef __GPUBOUNDS_TEST
#undef __GPUBOUNDS_OPERATION
#undef __GPUBOUNDS_UNARY
#undef __GPUBOUNDS_OF
#undef __GPUBOUNDS_BINARY
#undef __GPUBOUNDS_SIMD
